#include "report/picture.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"

namespace soundmark {
namespace {

constexpr Index gap = 2;

/// From dark blue through red to pale yellow, growing steadily lighter. The last colour is for the gaps.
std::array<uint8_t, 768> palette() {
  constexpr std::array<std::array<double, 3>, 5> stops = {
      {{8, 6, 30}, {78, 24, 120}, {184, 56, 106}, {248, 140, 72}, {253, 248, 190}}};
  std::array<uint8_t, 768> colours{};
  colours.fill(255);
  for (size_t i = 0; i < size_t{255} * 3; ++i) {
    const size_t shade = i / 3;
    const auto share = static_cast<double>(shade % 64) / 64;
    colours.at(i) =
        static_cast<uint8_t>(std::lerp(stops.at(shade / 64).at(i % 3), stops.at(shade / 64 + 1).at(i % 3), share));
  }
  return colours;
}

/// The range to colour, without the few lowest values, which digital silence would push far down.
std::pair<float, float> colour_range(std::vector<float> values) {
  std::erase_if(values, [](float value) { return std::isnan(value); });
  if (values.empty()) return {0, 1};
  const auto low = values.begin() + std::ssize(values) / 50;
  std::ranges::nth_element(values, low);
  return {*low, std::max(std::ranges::max(values), *low + 1e-3F)};
}

std::pair<Index, Index> picture_size(const std::vector<Heatmap>& maps) {
  Index height = -gap;
  for (const Heatmap& map : maps) height += map.height + gap;
  return {std::ranges::max(maps, {}, &Heatmap::width).width, height};
}

}  // namespace

Heatmap spectrogram(const float* features, Index frames, Index mels, Index most_width) {
  Heatmap map{mels, std::min(frames, most_width)};
  map.values.resize(map.height * map.width);
  for (Index x = 0; x < map.width; ++x) {
    const Index begin = x * frames / map.width;
    const Index end = (x + 1) * frames / map.width;
    for (Index i = begin * mels; i < end * mels; ++i)
      map.values[i % mels * map.width + x] += features[i] / static_cast<float>(end - begin);
  }
  return map;
}

std::string png_picture(const std::vector<Heatmap>& maps) {
  const auto [width, height] = picture_size(maps);
  std::vector<uint8_t> pixels;
  for (const Heatmap& map : maps) {
    if (!pixels.empty()) pixels.insert(pixels.end(), gap * width, 255);
    const auto [low, high] = colour_range(map.values);
    for (Index y = map.height - 1; y >= 0; --y) {
      for (Index x = 0; x < width; ++x) {
        const float share = (map.values[y * map.width + x * map.width / width] - low) / (high - low);
        pixels.push_back(std::isnan(share) ? 255 : static_cast<uint8_t>(254 * std::clamp(share, 0.0F, 1.0F)));
      }
    }
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = PNG_FORMAT_RGB_COLORMAP,
                  .colormap_entries = 256};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0, palette().data()) == 0) {
    throw Error("the picture cannot be made: {}", static_cast<const char*>(image.message));
  }
  png.resize(size);
  return png;
}

std::string picture_url(const std::vector<Heatmap>& maps) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string png = png_picture(maps);
  std::string url = "data:image/png;base64,";
  for (size_t i = 0; i < png.size(); i += 3) {
    uint32_t bits = 0;
    for (size_t j = i; j < i + 3; ++j) bits = bits << 8 | (j < png.size() ? static_cast<uint8_t>(png[j]) : 0);
    for (size_t j = 0; j < 4; ++j) url += i + j <= png.size() ? digits[bits >> (18 - 6 * j) & 63] : '=';
  }
  return url;
}

std::string svg_picture(const std::vector<Heatmap>& maps) {
  const auto [width, height] = picture_size(maps);
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
                     R"(<image width="{0}" height="{1}" style="image-rendering:pixelated" href="{2}"/></svg>)"
                     "\n",
                     width, height, picture_url(maps));
}

}  // namespace soundmark
