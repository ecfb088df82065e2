#include "kernels/errands.h"

#include <algorithm>
#include <array>
#include <span>

namespace soundmark::kernels {
namespace {

/// The next is the last.
struct Errands {
  std::array<std::span<const float>, 4> runs;
  size_t count = 0;
};

thread_local Errands errands;

}  // namespace

void fetch_meanwhile(std::initializer_list<Image> images) {
  errands.count = 0;
  for (const Image& image : images) {
    if (!image.data || image.count == 0 || errands.count == errands.runs.size()) continue;
    errands.runs.at(errands.count++) = {image.data,
                                        image.at(image.count - 1, image.height - 1, image.width - 1) + image.channels};
  }
}

const float* take_errand(Index size) {
  if (errands.count == 0) return nullptr;
  std::span<const float>& run = errands.runs.at(errands.count - 1);
  const float* start = run.data();
  run = run.subspan(std::min<size_t>(size, run.size()));
  if (run.empty()) --errands.count;
  return start;
}

}  // namespace soundmark::kernels
