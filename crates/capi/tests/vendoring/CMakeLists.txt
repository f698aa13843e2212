# Does to the checkout what real clients do to that of SPIRV-Tools. .ci/c-library builds it.

cmake_minimum_required(VERSION 3.22)
project(client C CXX)

get_filename_component(checkout ../../../.. ABSOLUTE)
set(example "${checkout}/examples/c-and-cpp")

include(FetchContent)
FetchContent_Declare(anything SOURCE_DIR "${checkout}")
FetchContent_MakeAvailable(anything)
add_subdirectory("${example}" example)

# shaderc reads the headers and a version from the checkout.
file(STRINGS "${spirv-tools_SOURCE_DIR}/CHANGES" changes)
list(GET changes 2 release)
if(NOT release MATCHES "^v[0-9]+\\.[0-9]+ [0-9]+-[0-9]+-[0-9]+$")
  message(FATAL_ERROR "the third line of CHANGES is no release and date: ${release}")
endif()

# DXC sets properties, which an alias does not allow.
set_target_properties(SPIRV-Tools-static SPIRV-Tools-opt PROPERTIES FOLDER external)

# glslang exports a library that links ours.
add_library(exported STATIC "${example}/optimize.c")
target_link_libraries(exported PUBLIC SPIRV-Tools-opt)
install(TARGETS exported EXPORT client)
install(EXPORT client DESTINATION share/client)

add_executable(with-shared "${example}/optimize.c")
target_link_libraries(with-shared SPIRV-Tools-shared)

# shaderc makes one archive of the objects of a static library and of those that it links.
get_target_property(linked SPIRV-Tools LINK_LIBRARIES)
add_library(combined STATIC $<TARGET_OBJECTS:SPIRV-Tools> $<TARGET_OBJECTS:${linked}>)
add_executable(with-combined "${example}/optimize.c")
target_include_directories(with-combined PRIVATE "${spirv-tools_SOURCE_DIR}/include")
target_link_libraries(with-combined combined pthread dl m)

# Filament merges the archives, so each symbol must be in only one.
add_executable(with-all-members "${example}/optimize.c")
target_include_directories(with-all-members PRIVATE "${spirv-tools_SOURCE_DIR}/include")
add_dependencies(with-all-members SPIRV-Tools-opt)
target_link_libraries(with-all-members
  -Wl,--whole-archive $<TARGET_FILE:SPIRV-Tools> $<TARGET_FILE:SPIRV-Tools-opt>
  -Wl,--no-whole-archive pthread dl m)
