cmake_policy(VERSION 3.21)  # For DEPFILE, whatever the including project asks for.

set(KILONET_COMPILER "" CACHE FILEPATH
    "A built `kilonet` for kilonet_add_model. Left empty, it is the installed one, or one is built for this machine.")

# Sets `program` to the compiler, and `builder` to the target that builds it, if there is one.
function(_kilonet_find_compiler program builder)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(KILONET_COMPILER)
    if(NOT EXISTS "${KILONET_COMPILER}")
      message(FATAL_ERROR "KILONET_COMPILER: there is no ${KILONET_COMPILER}; give its whole path")
    endif()
    set(${program} "${KILONET_COMPILER}" PARENT_SCOPE)
    set(${builder} "" PARENT_SCOPE)
  elseif(EXISTS "${here}/kilonetConfig.cmake")
    cmake_path(SET installed NORMALIZE "${here}/../../../bin/kilonet")
    if(NOT EXISTS "${installed}")
      message(FATAL_ERROR "kilonet_add_model: Kilonet was installed without its compiler;"
                          " name one by -DKILONET_COMPILER=PATH")
    endif()
    set(${program} "${installed}" PARENT_SCOPE)
    set(${builder} "" PARENT_SCOPE)
  elseif(TARGET kilonet AND NOT CMAKE_CROSSCOMPILING)
    set(${program} "$<TARGET_FILE:kilonet>" PARENT_SCOPE)
    set(${builder} kilonet PARENT_SCOPE)
  else()
    # A project of its own, since this one's compilers may be for the microcontroller.
    set(folder "${CMAKE_BINARY_DIR}/kilonet_host")
    if(NOT TARGET kilonet_host)
      include(ExternalProject)
      ExternalProject_Add(kilonet_host
        SOURCE_DIR "${here}/.."
        BINARY_DIR "${folder}"
        CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DKILONET_BUILD_SIMULATOR=OFF
        BUILD_ALWAYS ON
        BUILD_BYPRODUCTS "${folder}/bin/kilonet"
        INSTALL_COMMAND "")
    endif()
    set(${program} "${folder}/bin/kilonet" PARENT_SCOPE)
    set(${builder} kilonet_host PARENT_SCOPE)
  endif()
endfunction()

# kilonet_add_model(TARGET MODEL [NAME name] [OPTIONS option...] [DEPENDS file...])
#
# Generates "name.hpp" for TARGET's sources, and again whenever the options, the compiler, a file that
# it read or one after DEPENDS change. NAME is also the namespace; by default it is the model file's
# name. OPTIONS go to `kilonet compile`. List a file that the build itself makes after DEPENDS.
function(kilonet_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 given "" NAME "OPTIONS;DEPENDS")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "kilonet_add_model: cannot use '${given_UNPARSED_ARGUMENTS}${given_KEYWORDS_MISSING_VALUES}';"
      " write kilonet_add_model(TARGET MODEL [NAME name] [OPTIONS ...] [DEPENDS ...])")
  endif()
  cmake_path(ABSOLUTE_PATH model)
  foreach(option IN LISTS given_OPTIONS)
    if(option MATCHES "^--(emit|bundle|depfile)(=|$)")
      message(FATAL_ERROR
        "kilonet_add_model: it writes one C++ header; use add_custom_command for ${option}")
    endif()
  endforeach()
  if(NOT DEFINED given_NAME)
    cmake_path(GET model STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "${stem}" given_NAME)
    string(REGEX REPLACE "^_+" "model_" given_NAME "${given_NAME}")
  endif()
  set(generator "${target}_${given_NAME}_header")
  if(TARGET "${generator}")
    message(FATAL_ERROR
      "kilonet_add_model: ${target} already has a model named ${given_NAME}; give this one a NAME")
  endif()

  _kilonet_find_compiler(compiler builder)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/kilonet_models/${target}")
  set(header "${folder}/${given_NAME}.hpp")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${compiler}" compile "${model}" -o "${header}" --name "${given_NAME}" ${given_OPTIONS}
            --depfile "${header}.d"
    DEPENDS "${model}" "${compiler}" ${builder} ${given_DEPENDS}
    DEPFILE "${header}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${given_NAME}"
    VERBATIM)
  add_custom_target("${generator}" DEPENDS "${header}")
  add_dependencies("${target}" "${generator}")

  # As properties, which suit a target of any kind and either signature of target_link_libraries.
  set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES kilonet::kilonet)
  set_property(TARGET "${target}" APPEND PROPERTY INTERFACE_LINK_LIBRARIES kilonet::kilonet)
  set_property(TARGET "${target}" APPEND PROPERTY INCLUDE_DIRECTORIES "${folder}")
  set_property(TARGET "${target}" APPEND PROPERTY
               INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folder}>")
endfunction()
