#pragma once

#include <string>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// Values to be shown as colours, [height][width] with the first row at the bottom. NaN is a gap.
struct Heatmap {
  Index height = 0;
  Index width = 0;
  std::vector<float> values;
};

/// From [frames][mels], with runs of frames averaged so that it is at most `most_width` wide.
Heatmap spectrogram(const float* features, Index frames, Index mels, Index most_width);

/// A PNG of the maps, the first on top. Each is stretched to the widest, and coloured over its own range.
std::string png_picture(const std::vector<Heatmap>& maps);

/// The same in an SVG that holds it whole.
std::string svg_picture(const std::vector<Heatmap>& maps);

/// The same as a data URL.
std::string picture_url(const std::vector<Heatmap>& maps);

}  // namespace soundmark
