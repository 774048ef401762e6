# Makes the Arduino library and the CMSIS pack, in build/packages or in OUTPUT:
#   cmake [-DOUTPUT=folder] -P packaging/archives.cmake
cmake_minimum_required(VERSION 3.21)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
if(NOT OUTPUT)
  set(OUTPUT "${root}/build/packages")
endif()
cmake_path(ABSOLUTE_PATH OUTPUT)

file(READ "${root}/CMakeLists.txt" project)
if(NOT project MATCHES "project\\(kilonet[^)]*VERSION ([0-9.]+)")
  message(FATAL_ERROR "${root}/CMakeLists.txt states no version")
endif()
set(version "${CMAKE_MATCH_1}")

set(tree "${OUTPUT}/kilonet-archive-tree")
file(REMOVE_RECURSE "${tree}")

# Moves the files of the tree into a zip.
function(zip_tree name)
  file(GLOB_RECURSE files RELATIVE "${tree}" "${tree}/*")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E tar cf "${OUTPUT}/${name}" --format=zip -- ${files}
    WORKING_DIRECTORY "${tree}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE "${tree}")
  message(STATUS "Wrote ${OUTPUT}/${name}")
endfunction()

file(COPY "${root}/include/" DESTINATION "${tree}/Kilonet/src")
file(COPY "${root}/LICENSE" DESTINATION "${tree}/Kilonet")
file(COPY "${root}/packaging/arduino/Trend" DESTINATION "${tree}/Kilonet/examples")
configure_file("${root}/packaging/arduino/library.properties.in"
               "${tree}/Kilonet/library.properties" @ONLY)
zip_tree("Kilonet-${version}-arduino.zip")

file(COPY "${root}/include" "${root}/LICENSE" DESTINATION "${tree}")
configure_file("${root}/packaging/cmsis/Kilonet.Kilonet.pdsc.in"
               "${tree}/Kilonet.Kilonet.pdsc" @ONLY)
zip_tree("Kilonet.Kilonet.${version}.pack")
