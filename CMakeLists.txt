# Lets add_subdirectory and FetchContent take this checkout in place of that of SPIRV-Tools.
# docs/c-and-cpp.md lists the targets and the options.

cmake_minimum_required(VERSION 3.22)
# Clients read spirv-tools_SOURCE_DIR, which this name defines.
project(spirv-tools LANGUAGES C)

option(SPIRV_SKIP_EXECUTABLES "Build only the libraries" OFF)
option(SKIP_SPIRV_TOOLS_INSTALL "Install nothing of Spirvana" OFF)
set(SPIRVANA_CARGO_PROFILE "" CACHE STRING "Cargo's profile, if not that of the build type")
set(SPIRVANA_CARGO_TARGET "" CACHE STRING "Rust's target, if not that of the C compiler")
set(SPIRVANA_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

include(GNUInstallDirs)
include(crates/capi/package/names.cmake)
include(cmake/cargo.cmake)

# Clients build these targets by name, set their properties and install them, none of which an
# imported target allows. So each is an ordinary target that is made from an empty source file, and
# then overwritten with a file from the stage.
function(spirvana_overwrite target output staged)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${stage}/${staged}" "$<${output}:${target}>")
endfunction()

function(spirvana_add_library target kind)
  add_library(${target} ${kind} "${placeholder}")
  add_dependencies(${target} spirvana-stage)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  # A client can export a target that links ours only if ours is in an export set.
  install(TARGETS ${target} EXPORT spirvana-unused DESTINATION "${libdir}"
          COMPONENT spirvana-unused EXCLUDE_FROM_ALL)
endfunction()

function(spirvana_add_program target name)
  add_executable(${target} "${placeholder}")
  add_dependencies(${target} spirvana-stage)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} MACOSX_BUNDLE OFF)
  target_compile_definitions(${target} PRIVATE SPIRVANA_PLACEHOLDER_PROGRAM)
  spirvana_overwrite(${target} TARGET_FILE "bin/spirvana${CMAKE_EXECUTABLE_SUFFIX}")
endfunction()

# ---- The static library ----

spirvana_add_library(SPIRV-Tools-static STATIC)
set_target_properties(SPIRV-Tools-static PROPERTIES OUTPUT_NAME SPIRV-Tools)
target_link_libraries(SPIRV-Tools-static INTERFACE ${_spirvana_system_libraries})
spirvana_overwrite(SPIRV-Tools-static TARGET_FILE "${libdir}/${archive}")
add_library(spirvana::static ALIAS SPIRV-Tools-static)

# shaderc makes its combined archive from the TARGET_OBJECTS of every static library that it finds
# in LINK_LIBRARIES. For an imported library that is its file. This property alone links nothing.
if(object)
  add_library(spirvana-object STATIC IMPORTED GLOBAL)
  add_dependencies(spirvana-object spirvana-stage)
  set_target_properties(spirvana-object PROPERTIES IMPORTED_LOCATION "${object}")
  set_property(TARGET SPIRV-Tools-static APPEND PROPERTY LINK_LIBRARIES spirvana-object)
endif()

# ---- The shared library ----

# It has the file name that programs will ask the loader for.
spirvana_add_library(SPIRV-Tools-shared SHARED)
set_target_properties(SPIRV-Tools-shared PROPERTIES
  OUTPUT_NAME spirvana
  DEBUG_POSTFIX "" RELEASE_POSTFIX "" RELWITHDEBINFO_POSTFIX "" MINSIZEREL_POSTFIX "")
if(WIN32)
  set_target_properties(SPIRV-Tools-shared PROPERTIES PREFIX "")
  spirvana_overwrite(SPIRV-Tools-shared TARGET_FILE bin/spirvana.dll)
  string(REPLACE "spirvana." "spirvana.dll." import_library "${archive}")
  spirvana_overwrite(SPIRV-Tools-shared TARGET_LINKER_FILE "${libdir}/${import_library}")
else()
  if(NOT APPLE AND NOT ANDROID)
    set_target_properties(SPIRV-Tools-shared PROPERTIES SOVERSION ${_spirvana_soversion})
  endif()
  spirvana_overwrite(SPIRV-Tools-shared TARGET_FILE
                     "${libdir}/$<TARGET_FILE_NAME:SPIRV-Tools-shared>")
endif()
add_library(spirvana::shared ALIAS SPIRV-Tools-shared)

# ---- The other libraries of SPIRV-Tools ----

if(BUILD_SHARED_LIBS)
  set(core SPIRV-Tools-shared)
else()
  set(core SPIRV-Tools-static)
endif()
add_library(SPIRV-Tools ALIAS ${core})

# These archives stay empty, so that a client that merges them all gets each symbol once.
foreach(part IN LISTS _spirvana_parts)
  spirvana_add_library(SPIRV-Tools-${part} STATIC)
  target_link_libraries(SPIRV-Tools-${part} PUBLIC ${core})
endforeach()

# ---- The programs ----

if(NOT SPIRV_SKIP_EXECUTABLES)
  spirvana_add_program(spirvana-program spirvana)
  # Microsoft's linker would give the program and the shared library the same side files.
  if(MSVC)
    target_link_options(spirvana-program PRIVATE /INCREMENTAL:NO /DEBUG:NONE)
  endif()
  add_executable(spirvana::spirvana ALIAS spirvana-program)
  foreach(tool IN LISTS _spirvana_tools)
    spirvana_add_program(spirv-${tool} spirv-${tool})
  endforeach()
endif()

# ---- Installing ----

# Only an explicit request installs this component. What a client exports finds our targets in the
# packages of the stage.
install(EXPORT spirvana-unused DESTINATION "${libdir}" COMPONENT spirvana-unused EXCLUDE_FROM_ALL)
if(NOT SKIP_SPIRV_TOOLS_INSTALL)
  install(DIRECTORY "${stage}/" DESTINATION . USE_SOURCE_PERMISSIONS)
endif()
