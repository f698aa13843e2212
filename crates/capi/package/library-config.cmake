include("${CMAKE_CURRENT_LIST_DIR}/../spirvana/spirvanaConfig.cmake")
