soundmark_layer(base USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(soundmark_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

soundmark_layer(kernels USES soundmark_base PRIVATE hwy::hwy)
# One target for each vector width is enough for floats. The kernels keep vectors in arrays, which SVE and RVV forbid.
target_compile_definitions(soundmark_kernels PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|\
HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16|HWY_ALL_SVE|HWY_RVV)")
target_compile_options(soundmark_kernels PRIVATE -ffp-contract=fast)

soundmark_layer(dsp USES soundmark_kernels PRIVATE ${SOXR_LIBRARY})
target_include_directories(soundmark_dsp SYSTEM PRIVATE ${SOXR_INCLUDE_DIR})

soundmark_layer(audio USES soundmark_dsp PRIVATE PkgConfig::FFMPEG)
soundmark_layer(model USES soundmark_dsp)
soundmark_layer(runtime USES soundmark_model)

# Sample conversion and deltas are plain loops, which -O2 leaves scalar.
target_compile_options(soundmark_dsp PRIVATE -O3)
target_compile_options(soundmark_audio PRIVATE -O3)
