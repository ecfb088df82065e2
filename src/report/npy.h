#pragma once

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// The start of a NumPy file, which row-major floats of `shape` are to follow.
inline std::string npy_header(const std::vector<Index>& shape) {
  std::string text =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}", fmt::join(shape, ", "));
  text.resize(round_up(std::ssize(text) + 11, 64) - 11, ' ');
  const size_t size = text.size() + 1;
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(size % 256) + static_cast<char>(size / 256) + text +
         '\n';
}

}  // namespace soundmark
