# Defines spirvana::shared, spirvana::static and spirvana::spirvana, the program, and the targets of
# SPIRV-Tools. SPIRVANA_STATIC chooses which library those stand for.

include("${CMAKE_CURRENT_LIST_DIR}/names.cmake")
get_filename_component(_spirvana_prefix "${CMAKE_CURRENT_LIST_DIR}/../../@TO_PREFIX@" ABSOLUTE)

# Clients read the properties of the target that they name, so each target has them all.
function(_spirvana_import_library name kind)
  set(${name}_LIBRARIES ${name} PARENT_SCOPE)
  set(${name}_INCLUDE_DIRS "${_spirvana_prefix}/include" PARENT_SCOPE)
  if(TARGET ${name})
    return()
  endif()
  add_library(${name} ${kind} IMPORTED)
  set_target_properties(${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_spirvana_prefix}/include")
  if(kind MATCHES "^STATIC$")
    set_target_properties(${name} PROPERTIES
      IMPORTED_LOCATION "${_spirvana_prefix}/@STATIC@"
      INTERFACE_LINK_LIBRARIES "${_spirvana_system_libraries}")
  else()
    set_target_properties(${name} PROPERTIES
      IMPORTED_LOCATION "${_spirvana_prefix}/@SHARED@"
      IMPORTED_IMPLIB "${_spirvana_prefix}/@IMPORT@"
      IMPORTED_SONAME "@SONAME@")
  endif()
endfunction()

function(_spirvana_import_program name file)
  set(path "${_spirvana_prefix}/bin/${file}@EXE_SUFFIX@")
  if(NOT TARGET ${name} AND EXISTS "${path}")
    add_executable(${name} IMPORTED)
    # The LLVM SPIR-V translator asks for the location of this configuration.
    set_target_properties(${name} PROPERTIES
      IMPORTED_CONFIGURATIONS RELEASE
      IMPORTED_LOCATION "${path}"
      IMPORTED_LOCATION_RELEASE "${path}")
  endif()
endfunction()

if(NOT DEFINED SPIRVANA_STATIC)
  set(_spirvana_kind @DEFAULT_KIND@)
elseif(SPIRVANA_STATIC)
  set(_spirvana_kind STATIC)
else()
  set(_spirvana_kind SHARED)
endif()

_spirvana_import_library(spirvana::shared SHARED)
_spirvana_import_library(spirvana::static STATIC)
_spirvana_import_library(SPIRV-Tools-shared SHARED)
_spirvana_import_library(SPIRV-Tools-static STATIC)
_spirvana_import_library(SPIRV-Tools ${_spirvana_kind})
foreach(_spirvana_part IN LISTS _spirvana_parts)
  _spirvana_import_library(SPIRV-Tools-${_spirvana_part} ${_spirvana_kind})
endforeach()
_spirvana_import_program(spirvana::spirvana spirvana)
