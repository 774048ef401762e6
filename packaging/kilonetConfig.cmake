# find_package(kilonet) gives the target kilonet::kilonet, and the function kilonet_add_model.
if(NOT TARGET kilonet::kilonet)
  include("${CMAKE_CURRENT_LIST_DIR}/kilonetTargets.cmake")
  # kilonet_add_model may link it to a target of another folder.
  set_target_properties(kilonet::kilonet PROPERTIES IMPORTED_GLOBAL TRUE)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/KilonetAddModel.cmake")
