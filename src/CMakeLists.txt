soundmark_layer(base USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(soundmark_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

soundmark_layer(kernels USES soundmark_base PRIVATE hwy::hwy)
# One target for each vector width is enough for floats. The kernels keep vectors in arrays, which SVE and RVV forbid.
target_compile_definitions(soundmark_kernels PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|\
HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON|HWY_NEON_BF16|HWY_ALL_SVE|HWY_RVV)")
target_compile_options(soundmark_kernels PRIVATE -ffp-contract=fast)

soundmark_layer(dsp USES soundmark_kernels PRIVATE ${SOXR_LIBRARY})
target_include_directories(soundmark_dsp SYSTEM PRIVATE ${SOXR_INCLUDE_DIR})

soundmark_layer(model USES soundmark_dsp)
soundmark_layer(runtime USES soundmark_model)

# Sample conversion and deltas are plain loops, which -O2 leaves scalar.
target_compile_options(soundmark_dsp PRIVATE -O3)

soundmark_layer(api USES soundmark_runtime)
target_include_directories(soundmark_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(soundmark_api PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# The library that users link. It exports the public headers' names and nothing else. Its SOVERSION is the release
# in which its binary interface last lost or changed something.
add_library(soundmark_library SHARED $<TARGET_OBJECTS:soundmark_api>)
add_library(soundmark::soundmark ALIAS soundmark_library)
target_link_libraries(soundmark_library PRIVATE soundmark_runtime)
target_link_options(soundmark_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--as-needed)
target_include_directories(soundmark_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(soundmark_library INTERFACE cxx_std_20)
set_target_properties(soundmark_library PROPERTIES OUTPUT_NAME soundmark EXPORT_NAME soundmark
                      SOVERSION 0.2 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(NOT SOUNDMARK_PROGRAM)
  return()
endif()

soundmark_layer(audio USES soundmark_dsp PRIVATE PkgConfig::FFMPEG)
target_compile_options(soundmark_audio PRIVATE -O3)

soundmark_layer(data USES soundmark_audio soundmark_runtime PRIVATE ${UTF8PROC_LIBRARY})
target_include_directories(soundmark_data SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})

soundmark_layer(metrics USES soundmark_data)

soundmark_layer(timeline USES soundmark_metrics)

soundmark_layer(recipe USES soundmark_data PRIVATE tomlplusplus::tomlplusplus)
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.toml)
soundmark_embed(soundmark_recipe built_in_recipes ${recipes})
file(GLOB studies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/studies/*.toml)
soundmark_embed(soundmark_recipe built_in_studies ${studies})

soundmark_layer(report USES soundmark_timeline soundmark_recipe PRIVATE pantor::inja PNG::PNG)
file(GLOB templates CONFIGURE_DEPENDS report/templates/*)
soundmark_embed(soundmark_report report_templates ${templates})

soundmark_layer(onnx USES soundmark_model)

soundmark_layer(cli USES soundmark_report soundmark_onnx PRIVATE CLI11::CLI11 indicators::indicators
                EXCEPT launch_trainer /trainer/)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS SOUNDMARK_VERSION="${PROJECT_VERSION}")

# Nothing here is hot, and these files include the headers that are slowest to optimise.
target_compile_options(soundmark_cli PRIVATE -O1)
target_compile_options(soundmark_report PRIVATE -O1)

add_executable(soundmark cli/launch_trainer.cpp)
target_link_libraries(soundmark PRIVATE soundmark_cli)
soundmark_warnings(soundmark)
set_target_properties(soundmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(SOUNDMARK_TRAINER)
  soundmark_layer(train USES soundmark_report PRIVATE torch OpenMP::OpenMP_CXX PkgConfig::MPI
                  EXCEPT /cuda/ no_cuda)
  if(TARGET torch_cuda)
    file(GLOB cuda_sources CONFIGURE_DEPENDS train/cuda/*.cpp train/cuda/*.cu)
    target_sources(soundmark_train PRIVATE ${cuda_sources})
    set_target_properties(soundmark_train PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared)
    target_link_libraries(soundmark_train PRIVATE ${TORCH_LIBRARIES})
  else()
    target_sources(soundmark_train PRIVATE train/no_cuda.cpp)
  endif()
  target_compile_definitions(soundmark_train PRIVATE AT_PER_OPERATOR_HEADERS OMPI_SKIP_MPICXX)
  set_source_files_properties(train/cpu/loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-ffp-contract=off")

  file(GLOB trainer_sources CONFIGURE_DEPENDS cli/trainer/*.cpp)
  add_executable(soundmark-train ${trainer_sources})
  target_compile_options(soundmark-train PRIVATE -O1)
  target_link_libraries(soundmark-train PRIVATE soundmark_cli soundmark_train)
  soundmark_warnings(soundmark-train)
  set_target_properties(soundmark-train PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/soundmark)
  add_dependencies(soundmark soundmark-train)
endif()
