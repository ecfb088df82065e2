#include "report/prediction_output.h"

#include <nlohmann/json.hpp>

#include "report/evaluation_output.h"

namespace soundmark {

PredictionWriter::PredictionWriter(PredictionFormat format, std::vector<std::string> labels)
    : format_(format), labels_(std::move(labels)) {
  for (const std::string& label : labels_) label_width_ = std::max(label_width_, label.size());
}

std::string PredictionWriter::header() const {
  if (format_ == PredictionFormat::json || format_ == PredictionFormat::table) return {};
  Cells cells = {"filename", "scene_label"};
  cells.insert(cells.end(), labels_.begin(), labels_.end());
  // Without the byte-order mark, Excel misreads accents.
  return format_ == PredictionFormat::csv ? "\ufeff" + table_line(cells, ',') : table_line(cells, '\t');
}

std::string PredictionWriter::table_row(const std::string& file, const Prediction& prediction) const {
  const Scores& scores = prediction.scores;
  return fmt::format("{:<{}}  {:>6}  {}{}{}\n", printable(prediction.label), label_width_,
                     scores.silent ? "" : percent(scores.probabilities[scores.best()]), printable(file),
                     scores.uncertain ? "  (uncertain)" : "",
                     scores.repeated ? "  (short: repeated to fill the model's window)" : "");
}

std::string PredictionWriter::line(const std::string& file, const Prediction& prediction) const {
  const Scores& scores = prediction.scores;
  if (format_ == PredictionFormat::table) return table_row(file, prediction);
  if (format_ == PredictionFormat::json) {
    Json probabilities = Json::object();
    for (size_t i = 0; i < labels_.size(); ++i) probabilities[labels_[i]] = scores.probabilities[i];
    return json_line({{"file", file},
                      {"label", prediction.label},
                      {"probabilities", probabilities},
                      {"duration_s", prediction.audio.duration_s},
                      {"short", scores.repeated},
                      {"silent", scores.silent},
                      {"uncertain", scores.uncertain}});
  }
  Cells cells = {file, prediction.label};
  for (const double probability : scores.probabilities) cells.push_back(fmt::format("{:.6g}", probability));
  return table_line(cells, format_ == PredictionFormat::csv ? ',' : '\t');
}

}  // namespace soundmark
