cmake_minimum_required(VERSION 3.16)
project(spirvana-examples C CXX)

# The targets are the same whether Spirvana is installed or a parent project has added its checkout.
if(NOT TARGET spirvana::static)
  find_package(spirvana REQUIRED)
  find_package(SPIRV-Tools-opt REQUIRED)
  find_package(SPIRV-Tools-link REQUIRED)
  find_package(SPIRV-Tools-tools REQUIRED)
endif()

add_executable(optimize optimize.c)
target_link_libraries(optimize spirvana::static)

# What was written for SPIRV-Tools needs no change.
add_executable(link link.cpp)
target_link_libraries(link SPIRV-Tools-opt SPIRV-Tools-link)

set(shader "${CMAKE_CURRENT_SOURCE_DIR}/../tint.spvasm")
add_custom_command(OUTPUT tint.spv DEPENDS "${shader}" spirv-as spirv-opt VERBATIM
  COMMAND spirv-as "${shader}" -o tint.raw.spv
  COMMAND spirv-opt -O tint.raw.spv -o tint.spv)
add_custom_target(shaders ALL DEPENDS tint.spv)
