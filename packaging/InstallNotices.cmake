# Follows the installation of the shared libraries, and leaves each as one file under the name that
# programs load, since a wheel holds no links. Adds the licence of each that Debian supplied.
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(GLOB libraries "${prefix}/lib/kilonet/*")
foreach(library IN LISTS libraries)
  if(IS_SYMLINK "${library}")
    file(REAL_PATH "${library}" target)
    file(RENAME "${target}" "${library}")
  endif()
endforeach()

# HDF5 is linked in, and the other five are headers alone.
file(GLOB libraries RELATIVE "${prefix}/lib/kilonet" "${prefix}/lib/kilonet/*")
list(TRANSFORM libraries PREPEND "*/")
execute_process(COMMAND dpkg-query --search ${libraries} */libhdf5_serial.a */CLI/CLI.hpp */Eigen/Core
  */nlohmann/json.hpp */flatbuffers/flatbuffers.h */toml++/toml.h OUTPUT_VARIABLE listing ERROR_QUIET)
string(REGEX MATCHALL "\n[^:\n]+" packages "\n${listing}")
list(TRANSFORM packages STRIP)
foreach(package IN LISTS packages)
  if(EXISTS "/usr/share/doc/${package}/copyright")
    configure_file("/usr/share/doc/${package}/copyright"
                   "${prefix}/share/doc/kilonet/licences/${package}.txt" COPYONLY)
  endif()
endforeach()
