#pragma once

#include <string>
#include <vector>

#include "metrics/predictions.h"

namespace soundmark {

enum class PredictionFormat {
  table,
  json,
  csv,
  dcase,  ///< A challenge submission: tabs, and a probability for each class in alphabetical order.
};

/// Turns answers into lines of text.
class PredictionWriter {
 public:
  PredictionWriter(PredictionFormat format, std::vector<std::string> labels);

  std::string header() const;
  std::string line(const std::string& file, const Prediction& prediction) const;

 private:
  std::string table_row(const std::string& file, const Prediction& prediction) const;

  PredictionFormat format_;
  std::vector<std::string> labels_;
  size_t label_width_ = 7;
};

}  // namespace soundmark
