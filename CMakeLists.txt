cmake_minimum_required(VERSION 3.25)
project(soundmark VERSION 0.1.0 LANGUAGES CXX)

option(SOUNDMARK_TRAINER "Build the trainer, which needs LibTorch" ON)
option(SOUNDMARK_TESTS "Build the tests and the benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
add_subdirectory(src)

if(SOUNDMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
