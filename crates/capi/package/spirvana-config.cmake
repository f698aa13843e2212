# Defines spirvana::shared and spirvana::static, and SPIRV-Tools' target names for the first.
# Set SPIRVANA_STATIC to give those names to the static library.

get_filename_component(_spirvana_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

set(SPIRV-Tools_LIBRARIES SPIRV-Tools)
set(SPIRV-Tools-opt_LIBRARIES SPIRV-Tools-opt)
set(SPIRV-Tools-link_LIBRARIES SPIRV-Tools-link)
set(SPIRV-Tools_INCLUDE_DIRS "${_spirvana_prefix}/include")

if(TARGET spirvana::shared)
  return()
endif()

add_library(spirvana::shared SHARED IMPORTED)
set_target_properties(spirvana::shared PROPERTIES
  IMPORTED_LOCATION "${_spirvana_prefix}/@SHARED@"
  IMPORTED_IMPLIB "${_spirvana_prefix}/@IMPORT@"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${_spirvana_prefix}/include")

add_library(spirvana::static STATIC IMPORTED)
string(REPLACE " " ";" _spirvana_system_libraries "@SYSTEM_LIBRARIES@")
set_target_properties(spirvana::static PROPERTIES
  IMPORTED_LOCATION "${_spirvana_prefix}/@STATIC@"
  INTERFACE_LINK_LIBRARIES "${_spirvana_system_libraries}"
  INTERFACE_INCLUDE_DIRECTORIES "${_spirvana_prefix}/include")

foreach(_spirvana_name SPIRV-Tools SPIRV-Tools-static SPIRV-Tools-shared SPIRV-Tools-opt SPIRV-Tools-link)
  if(NOT TARGET ${_spirvana_name})
    add_library(${_spirvana_name} INTERFACE IMPORTED)
    if(_spirvana_name MATCHES "static" OR (SPIRVANA_STATIC AND NOT _spirvana_name MATCHES "shared"))
      set_target_properties(${_spirvana_name} PROPERTIES INTERFACE_LINK_LIBRARIES spirvana::static)
    else()
      set_target_properties(${_spirvana_name} PROPERTIES INTERFACE_LINK_LIBRARIES spirvana::shared)
    endif()
  endif()
endforeach()
