cmake_minimum_required(VERSION 3.16)
project(spirvana-examples C CXX)

find_package(spirvana REQUIRED)
add_executable(optimize optimize.c)
target_link_libraries(optimize spirvana::static)

# A project that was written for SPIRV-Tools needs no change.
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
add_executable(link link.cpp)
target_link_libraries(link SPIRV-Tools-opt SPIRV-Tools-link)
