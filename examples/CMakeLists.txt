# cmake -S examples -B example-build -DCMAKE_PREFIX_PATH=/where/soundmark/is && cmake --build example-build
cmake_minimum_required(VERSION 3.20)
project(soundmark_examples LANGUAGES C CXX)

if(NOT TARGET soundmark::soundmark)
  find_package(soundmark REQUIRED)
endif()

foreach(source classify.cpp stream.cpp classify_c.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE soundmark::soundmark)
endforeach()
