#include "report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace soundmark {
namespace {

/// From zero to a round number at or above `most`, placed between two pixels.
struct Scale {
  Scale(double most, double from_pixel, double to_pixel) : from(from_pixel), to(to_pixel) {
    const double decade = std::pow(10, std::floor(std::log10(most / 5)));
    for (const double factor : {10, 5, 2, 1}) {
      if (most / (factor * decade) <= 6) step = factor * decade;
    }
    ticks = static_cast<int>(std::ceil(most / step - 1e-9));
  }

  double pixel(double value) const { return std::lerp(from, to, value / (step * ticks)); }

  double from;
  double to;
  double step = 1;
  int ticks = 1;
};

}  // namespace

std::string series_colour(std::ptrdiff_t number) {
  // The golden angle keeps neighbours far apart in hue, and the lightness parts those that come close again.
  return fmt::format("hsl({}, 62%, {}%)", (210 + 137 * number) % 360, 30 + 9 * (number % 3));
}

std::string line_chart(const std::vector<Curve>& curves, std::string_view x_title) {
  std::pair most(1.0, 1e-6);
  for (const Curve& curve : curves) {
    for (const auto& [x, y] : curve.points) most = {std::max(most.first, x), std::max(most.second, y)};
  }
  const Scale across(most.first, 44, 456);
  const Scale up(most.second, 216, 10);
  std::string svg = R"(<svg viewBox="0 0 480 254" role="img">)";
  for (int i = 0; i <= up.ticks; ++i) {
    svg += fmt::format(
        R"(<path class="grid" d="M44 {0:.1f}H456"/><text x="38" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
        up.pixel(i * up.step), i * up.step);
  }
  for (int i = 0; i <= across.ticks; ++i) {
    svg += fmt::format(R"(<text x="{:.1f}" y="232" text-anchor="middle">{:g}</text>)", across.pixel(i * across.step),
                       i * across.step);
  }
  for (const Curve& curve : curves) {
    if (curve.points.empty()) continue;
    // Starting with a line of no length makes a single point show as a dot.
    svg += fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f})", curve.style, across.pixel(curve.points[0].first),
                       up.pixel(curve.points[0].second));
    const size_t stride = 1 + curve.points.size() / 1000;
    for (size_t i = (curve.points.size() - 1) % stride; i < curve.points.size(); i += stride) {
      svg += fmt::format("L{:.1f} {:.1f}", across.pixel(curve.points[i].first), up.pixel(curve.points[i].second));
    }
    svg += R"("/>)";
  }
  return svg + fmt::format(R"(<text x="250" y="250" text-anchor="middle">{}</text></svg>)", x_title);
}

}  // namespace soundmark
