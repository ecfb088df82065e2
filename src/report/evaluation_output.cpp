#include "report/evaluation_output.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace soundmark {
namespace {

constexpr size_t most_printed_classes = 20;

std::vector<Cells> summary_table(const char* title, const std::vector<Summary>& summaries, bool with_macro) {
  std::vector<Cells> rows = {{title, "Clips", "Accuracy"}};
  if (with_macro) rows[0].emplace_back("Macro accuracy");
  if (summaries[0].log_loss) rows[0].emplace_back("Log loss");
  for (const Summary& summary : summaries) {
    rows.push_back({summary.name, with_commas(summary.clips), percent(summary.accuracy)});
    if (with_macro) rows.back().push_back(percent(summary.macro_accuracy));
    if (summaries[0].log_loss) rows.back().push_back(summary.log_loss ? fmt::format("{:.3f}", *summary.log_loss) : "");
  }
  return rows;
}

std::string confusion_text(const Trials& trials, const Evaluation& evaluation) {
  std::vector<Cells> rows = {{"Truth \\ answer"}};
  for (size_t truth = 0; truth < trials.labels.size(); ++truth) {
    rows[0].push_back(fmt::to_string(truth + 1));
    rows.push_back({fmt::format("{:2} {}", truth + 1, trials.labels[truth])});
    for (const Index count : evaluation.confusion[truth])
      rows.back().push_back(count > 0 ? fmt::to_string(count) : ".");
  }
  return text_table(rows);
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json summary_json(const Summary& summary) {
  return {{"clips", summary.clips},
          {"accuracy", summary.accuracy},
          {"macro_accuracy", summary.macro_accuracy},
          {"log_loss", or_null(summary.log_loss)},
          {"instance_accuracy", or_null(summary.instance_accuracy)}};
}

Json by_name(const std::vector<Summary>& summaries) {
  Json object = Json::object();
  for (const Summary& summary : summaries) object[summary.name] = summary_json(summary);
  return object;
}

}  // namespace

std::vector<std::string> evaluation_headlines(const Trials& trials, const Evaluation& evaluation) {
  const Summary& all = evaluation.overall;
  const auto interval = [](Span span) { return fmt::format("{} to {}", percent(span.low), percent(span.high)); };
  std::vector<std::string> lines = {
      fmt::format("Accuracy {} on {} (95% interval {}, resampling {})", percent(all.accuracy),
                  counted(all.clips, "clip"), interval(evaluation.accuracy_interval),
                  trials.dataset->groups.empty() ? "clips" : "locations"),
      fmt::format("Macro accuracy {} ({})", percent(all.macro_accuracy), interval(evaluation.macro_interval))};
  if (all.log_loss) lines.back() += fmt::format(", log loss {:.3f}", *all.log_loss);
  if (all.instance_accuracy) lines.back() += fmt::format(", instance accuracy {}", percent(*all.instance_accuracy));
  if (evaluation.calibration_error)
    lines.back() += fmt::format(", calibration error {:.3f}", *evaluation.calibration_error);
  if (evaluation.coverage && evaluation.certain_accuracy) {
    lines.push_back(fmt::format("{} of the answers are not marked uncertain, and {} of those are right",
                                percent(*evaluation.coverage), percent(*evaluation.certain_accuracy)));
  }
  if (evaluation.run_deviation) {
    lines.push_back(fmt::format("These are means of {} runs, whose accuracy has a standard deviation of {:.1f} points",
                                trials.runs.size(), 100 * *evaluation.run_deviation));
  }
  if (evaluation.seed_deviation)
    lines.back() += fmt::format(" ({:.1f} between the seeds' means)", 100 * *evaluation.seed_deviation);
  return lines;
}

std::vector<std::vector<Cells>> evaluation_tables(const Evaluation& evaluation) {
  std::vector<std::vector<Cells>> tables;
  if (evaluation.runs.size() > 1) tables.push_back(summary_table("Run", evaluation.runs, true));
  if (evaluation.devices.size() > 1) tables.push_back(summary_table("Device", evaluation.devices, true));
  if (evaluation.device_groups.size() > 1)
    tables.push_back(summary_table("Devices in training", evaluation.device_groups, true));
  tables.push_back(summary_table("Class", evaluation.classes, false));
  return tables;
}

std::string evaluation_text(const Trials& trials, const Evaluation& evaluation) {
  std::string text;
  for (const std::vector<Cells>& table : evaluation_tables(evaluation)) text += text_table(table) + '\n';
  if (trials.labels.size() <= most_printed_classes) text += confusion_text(trials, evaluation) + '\n';
  for (const std::string& line : evaluation_headlines(trials, evaluation)) text += line + ".\n";
  return text;
}

Json evaluation_json(const Trials& trials, const Evaluation& evaluation) {
  Json folds = Json::array();
  for (size_t run = 0; run < trials.runs.size(); ++run) {
    folds.push_back({{"fold", or_null(trials.runs[run].fold)}, {"seed", or_null(trials.runs[run].seed)}});
    folds.back().update(summary_json(evaluation.runs[run]));
  }
  Json json = summary_json(evaluation.overall);
  json.update({{"accuracy_interval", {evaluation.accuracy_interval.low, evaluation.accuracy_interval.high}},
               {"macro_accuracy_interval", {evaluation.macro_interval.low, evaluation.macro_interval.high}},
               {"run_deviation", or_null(evaluation.run_deviation)},
               {"seed_deviation", or_null(evaluation.seed_deviation)},
               {"calibration_error", or_null(evaluation.calibration_error)},
               {"coverage", or_null(evaluation.coverage)},
               {"certain_accuracy", or_null(evaluation.certain_accuracy)},
               {"folds", folds},
               {"classes", by_name(evaluation.classes)},
               {"devices", by_name(evaluation.devices)},
               {"device_groups", by_name(evaluation.device_groups)},
               {"confusion", {{"labels", trials.labels}, {"counts", evaluation.confusion}}}});
  return json;
}

std::string gain_text(const Gain& gain) {
  return fmt::format("{:+.1f} ({:+.1f} to {:+.1f})", 100 * gain.mean, 100 * gain.interval.low,
                     100 * gain.interval.high);
}

std::string json_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

}  // namespace soundmark
