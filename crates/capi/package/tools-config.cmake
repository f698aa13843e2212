# Defines spirv-opt and the other programs. No other package does, since clients often have
# targets of these names.

include("${CMAKE_CURRENT_LIST_DIR}/../spirvana/spirvanaConfig.cmake")
foreach(_spirvana_tool IN LISTS _spirvana_tools)
  _spirvana_import_program(spirv-${_spirvana_tool} spirv-${_spirvana_tool})
endforeach()
