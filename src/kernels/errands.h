#pragma once

// Convolutions leave the way to main memory idle, and the passes between them wait for it. So a thread can name what it
// will need next, and its convolutions prefetch that as they go. This is a hint, which changes no result.

#include <initializer_list>

#include "kernels/image.h"

namespace soundmark::kernels {

/// Replaces the calling thread's errands. Up to four images count, each from its first float to its last.
void fetch_meanwhile(std::initializer_list<Image> images);

/// The start of the next `size` floats to prefetch, or null if none are left.
const float* take_errand(Index size);

}  // namespace soundmark::kernels
