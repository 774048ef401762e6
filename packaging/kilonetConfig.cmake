# find_package(kilonet) gives the target kilonet::kilonet, and the function kilonet_add_model.
include("${CMAKE_CURRENT_LIST_DIR}/kilonetTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KilonetAddModel.cmake")
