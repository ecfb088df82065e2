#pragma once

#include <string>
#include <utility>
#include <vector>

namespace soundmark {

struct Curve {
  std::vector<std::pair<double, double>> points;
  std::string style;  ///< A CSS class.
};

/// Colours that are easy to tell apart, for any number of series.
std::string series_colour(std::ptrdiff_t number);

/// An SVG element with the curves over axes that start at zero.
std::string line_chart(const std::vector<Curve>& curves, std::string_view x_title);

}  // namespace soundmark
