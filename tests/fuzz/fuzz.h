#pragma once

// Each target defines `take`. Refusing the input with an InputError is right, and any other failure is a finding.

#include <cstdint>
#include <fstream>
#include <string_view>

#include "base/error.h"
#include "base/files.h"

namespace soundmark {

void take(std::string_view bytes);

/// A file in the folder `inputs` of the working directory.
inline Path as_file(const std::string& name, std::string_view bytes) {
  std::filesystem::create_directory("inputs");
  std::filesystem::remove("inputs/" + name);  // writing over it would wait for the disk
  std::ofstream("inputs/" + name, std::ios::binary) << bytes;
  return "inputs/" + name;
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace soundmark

// NOLINTNEXTLINE: libFuzzer's entry point, which each target has once.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    soundmark::take({reinterpret_cast<const char*>(data), size});
  } catch (const soundmark::InputError&) {
    return 0;
  }
  return 0;
}
