#include "report/run_report.h"

#include <algorithm>
#include <inja/inja.hpp>
#include <map>
#include <numeric>
#include <set>

#include "audio/recording.h"
#include "base/error.h"
#include "dsp/front_end.h"
#include "report/chart.h"
#include "report/evaluation_output.h"
#include "report/picture.h"

namespace soundmark {

/// The .html files of this folder, built in by CMake.
const std::map<std::string, std::string_view>& report_templates();

namespace {

constexpr size_t most_mistakes = 12;
constexpr size_t most_matrix_classes = 100;

std::string learning_chart(const std::vector<History>& histories, double Epoch::* training,
                           std::optional<double> Epoch::* validation, double factor) {
  std::vector<Curve> curves;
  for (const History& history : histories) {
    Curve trained{.style = "training"};
    Curve validated{.style = "validation"};
    for (const Epoch& epoch : history) {
      trained.points.emplace_back(epoch.step, factor * epoch.*training);
      if (const std::optional<double> value = epoch.*validation)
        validated.points.emplace_back(epoch.step, factor * *value);
    }
    curves.insert(curves.end(), {trained, validated});
  }
  return line_chart(curves, "steps");
}

inja::json confusion_rows(const Trials& trials, const Evaluation& evaluation) {
  inja::json rows = inja::json::array();
  for (size_t truth = 0; truth < trials.dataset->labels.size() && trials.labels.size() <= most_matrix_classes;
       ++truth) {
    const std::vector<Index>& counts = evaluation.confusion[truth];
    const double total = std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
    inja::json cells = inja::json::array();
    for (size_t answer = 0; answer < counts.size(); ++answer) {
      cells.push_back({{"count", counts[answer]},
                       {"share", fmt::format("{:.2f}", static_cast<double>(counts[answer]) / total)},
                       {"right", answer == truth}});
    }
    rows.push_back({{"label", trials.labels[truth]}, {"cells", cells}});
  }
  return rows;
}

/// The first half minute of a file, or nothing if it is not at hand.
std::string spectrogram_url(const Path& path, Index channel) {
  try {
    const FrontEnd front_end({.sample_rate = 32000, .n_fft = {1024}, .hop_length = {256}, .n_mels = 96});
    Recording recording(path, front_end.options().sample_rate, channel);
    const std::span<const float> samples =
        recording.piece(0, std::min(recording.size(), 30 * front_end.options().sample_rate));
    const FeatureLayout layout = front_end.options().layout(std::ssize(samples));
    const Buffer features(layout.size());
    Buffer scratch;
    front_end.compute(samples, features.data(), scratch);
    return picture_url({spectrogram(features.data(), layout.rows(), layout.mels, 400)});
  } catch (const InputError&) {
    return {};
  }
}

/// The wrong answers that were given with the most confidence, each clip once.
inja::json worst_mistakes(const Trials& trials, Index channel) {
  std::vector<Outcome> wrong;
  std::ranges::copy_if(trials.outcomes, std::back_inserter(wrong),
                       [](const Outcome& o) { return o.predicted != o.truth; });
  std::ranges::stable_sort(wrong, std::greater(), &Outcome::confidence);
  inja::json mistakes = inja::json::array();
  std::set<Index> shown;
  for (const Outcome& outcome : wrong) {
    if (shown.size() == most_mistakes || !shown.insert(outcome.clip).second) continue;
    const Clip& clip = trials.dataset->clips[outcome.clip];
    mistakes.push_back({{"file", clip.name},
                        {"truth", trials.labels[outcome.truth]},
                        {"answer", trials.labels[outcome.predicted]},
                        {"confidence", outcome.confidence > 0 ? percent(outcome.confidence) : ""},
                        {"picture", spectrogram_url(trials.dataset->path(clip), channel)}});
  }
  return mistakes;
}

}  // namespace

std::string report_html(const RunReport& report) {
  inja::json page = {{"title", report.title},
                     {"warnings", report.warnings},
                     {"recipe", report.recipe},
                     {"trained", !report.histories.empty()},
                     {"scored", report.trials != nullptr}};
  page["validated"] =
      std::ranges::any_of(report.histories, [](const History& h) { return !h.empty() && h[0].validation_loss; });
  if (report.trials) {
    const Evaluation evaluation = evaluate(*report.trials);
    page.update({{"headlines", evaluation_headlines(*report.trials, evaluation)},
                 {"tables", evaluation_tables(evaluation)},
                 {"labels", report.trials->labels},
                 {"confusion", confusion_rows(*report.trials, evaluation)},
                 {"mistakes", worst_mistakes(*report.trials, report.channel)}});
  }
  // Every value is escaped. The charts, which hold none of the user's text, come in as templates instead.
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_search_included_templates_in_files(false);
  templates.include_template(
      "loss", templates.parse(learning_chart(report.histories, &Epoch::loss, &Epoch::validation_loss, 1)));
  templates.include_template("accuracy", templates.parse(learning_chart(report.histories, &Epoch::accuracy,
                                                                        &Epoch::validation_instance_accuracy, 100)));
  return templates.render(report_templates().at("run_report"), page);
}

}  // namespace soundmark
