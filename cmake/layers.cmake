# The folders under src/, lowest first. Each may include only those before it; tests/test_layers.py checks that.
set(SOUNDMARK_LAYERS base kernels dsp audio model runtime api data metrics timeline recipe report onnx train cli)

# Warnings for our own targets. Options structs rely on designated initialisers that leave members out.
function(soundmark_warnings target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
endfunction()

# Makes the library soundmark_NAME from the sources in src/NAME.
function(soundmark_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  foreach(pattern IN LISTS layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_library(soundmark_${name} STATIC ${sources})
  target_include_directories(soundmark_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(soundmark_${name} PUBLIC ${layer_USES} PRIVATE ${layer_PRIVATE})
  soundmark_warnings(soundmark_${name})
endfunction()

# Builds `files` into `target` as soundmark::FUNCTION(), which returns a map from each file's stem to its text.
function(soundmark_embed target function)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    cmake_path(GET file STEM stem)
    string(APPEND entries "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
