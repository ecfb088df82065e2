foreach(name convolutions layers signal)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE soundmark_recipe soundmark_runtime)
  soundmark_warnings(bench_${name})
endforeach()

add_executable(bench_library library.cpp)
target_link_libraries(bench_library PRIVATE soundmark::soundmark soundmark_base)
soundmark_warnings(bench_library)
