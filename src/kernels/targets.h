#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.h"

namespace soundmark::kernels {

/// The SIMD instruction sets that are compiled in and that this processor runs, best first.
std::vector<std::string> simd_targets();

/// Makes all kernels use the target `name`, or the best for an empty one. Returns false if it is not available.
/// Packed weights and scratch sizes depend on the target, so call this before anything is planned.
bool use_simd_target(std::string_view name);

/// The floats in a vector of the target in use.
Index simd_lanes();

}  // namespace soundmark::kernels
