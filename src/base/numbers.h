#pragma once

#include <cstddef>

namespace soundmark {

/// Sizes, strides and positions. Signed and wide, so that products of them neither wrap nor need casts.
using Index = std::ptrdiff_t;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// The `i`th of `count` evenly spaced positions from 0 to `last`. A single one lies in the middle.
constexpr Index spread(Index i, Index count, Index last) { return count == 1 ? last / 2 : i * last / (count - 1); }

}  // namespace soundmark
