# Without SOUNDMARK_FUZZ the targets are only compiled, so that they keep up with the code.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT SOUNDMARK_FUZZ)
  add_library(fuzz_targets OBJECT ${sources})
  target_link_libraries(fuzz_targets PRIVATE soundmark_recipe soundmark_metrics)
  target_compile_options(fuzz_targets PRIVATE -O0)
  soundmark_warnings(fuzz_targets)
  return()
endif()

foreach(layer base audio model runtime data metrics recipe)
  target_compile_options(soundmark_${layer} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE soundmark_recipe soundmark_metrics)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# No mutated model would get past its checksum. This one program defines Hash::hex anew, ahead of the library's.
target_link_options(fuzz_model PRIVATE LINKER:--allow-multiple-definition)
