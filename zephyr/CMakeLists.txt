if(CONFIG_KILONET)
  zephyr_include_directories("${CMAKE_CURRENT_LIST_DIR}/../include")

  # What kilonet_add_model links. It is empty, since Zephyr passes on the path and the standard.
  add_library(kilonet::kilonet INTERFACE IMPORTED GLOBAL)
  find_program(KILONET_COMPILER kilonet)
  include("${CMAKE_CURRENT_LIST_DIR}/../cmake/KilonetAddModel.cmake")
endif()
