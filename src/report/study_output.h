#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "metrics/metrics.h"

namespace soundmark {

struct StudyCell {
  std::string row;
  std::string column;
  Index parameters = 0;
  Index steps = 0;  ///< The mean of its runs', as far as their histories are there.
  bool average = false;
  Evaluation evaluation;
};

struct StudyResults {
  std::string title;
  std::string method;  ///< A sentence on the data, the folds and the seeds.
  std::string command;
  bool located = true;  ///< Whether the clips have locations.
  std::vector<std::string> warnings;
  size_t columns = 1;
  std::vector<StudyCell> cells;  ///< Row by row.
};

std::string study_text(const StudyResults& results);
std::string study_markdown(const StudyResults& results);
std::string study_csv(const StudyResults& results);
std::string study_classes_csv(const StudyResults& results);
Json study_json(const StudyResults& results);

/// An SVG with a group of bars for each class, and a bar for each row.
std::string study_figure(const StudyResults& results, size_t column);
std::string study_html(const StudyResults& results);

}  // namespace soundmark
