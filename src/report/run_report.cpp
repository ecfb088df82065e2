#include "report/run_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/error.h"
#include "data/clip_reader.h"
#include "dsp/front_end.h"
#include "report/chart.h"
#include "report/evaluation_output.h"
#include "report/page.h"
#include "report/picture.h"

namespace soundmark {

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
      if (epoch.epoch == 1)
        curves.insert(curves.end(),
                      {std::exchange(trained, {{}, trained.style}), std::exchange(validated, {{}, validated.style})});
      trained.points.emplace_back(epoch.step, factor * epoch.*training);
      if (const std::optional<double> value = epoch.*validation)
        validated.points.emplace_back(epoch.step, factor * *value);
    }
    curves.insert(curves.end(), {trained, validated});
  }
  return line_chart(curves, "steps");
}

Json confusion_rows(const Trials& trials, const Evaluation& evaluation) {
  Json rows = Json::array();
  for (size_t truth = 0; truth < trials.dataset->labels.size() && trials.labels.size() <= most_matrix_classes;
       ++truth) {
    const std::vector<Index>& counts = evaluation.confusion[truth];
    const double total = std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
    Json cells = Json::array();
    for (size_t answer = 0; answer < counts.size(); ++answer) {
      cells.push_back({{"count", counts[answer]},
                       {"share", fmt::format("{:.2f}", static_cast<double>(counts[answer]) / total)},
                       {"right", answer == truth}});
    }
    rows.push_back({{"label", trials.labels[truth]}, {"cells", cells}});
  }
  return rows;
}

/// The first half minute of a clip, or nothing if it is not at hand.
std::string spectrogram_url(const Dataset& dataset, Index clip, Index channel) {
  try {
    const FrontEnd front_end({.sample_rate = 32000, .n_fft = {1024}, .hop_length = {256}, .n_mels = 96});
    ClipReader recording(dataset, front_end.options().sample_rate, channel);
    recording.open(clip);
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
Json worst_mistakes(const Trials& trials, Index channel) {
  std::vector<Outcome> wrong;
  std::ranges::copy_if(trials.outcomes, std::back_inserter(wrong),
                       [](const Outcome& o) { return o.predicted != o.truth; });
  std::ranges::stable_sort(wrong, std::greater(), &Outcome::confidence);
  Json mistakes = Json::array();
  std::set<Index> shown;
  for (const Outcome& outcome : wrong) {
    if (shown.size() == most_mistakes || !shown.insert(outcome.clip).second) continue;
    const Clip& clip = trials.dataset->clips[outcome.clip];
    mistakes.push_back({{"file", clip.title()},
                        {"truth", trials.labels[outcome.truth]},
                        {"answer", trials.labels[outcome.predicted]},
                        {"confidence", outcome.confidence > 0 ? percent(outcome.confidence) : ""},
                        {"picture", spectrogram_url(*trials.dataset, outcome.clip, channel)}});
  }
  return mistakes;
}

}  // namespace

std::string report_html(const RunReport& report) {
  Json page = {{"title", report.title},
               {"warnings", report.warnings},
               {"recipe", report.recipe},
               {"trained", !report.histories.empty()},
               {"scored", report.trials != nullptr}};
  page["validated"] =
      std::ranges::any_of(report.histories, [](const History& h) { return !h.empty() && h[0].validation_loss; });
  if (report.trials) {
    const Evaluation& evaluation = *report.evaluation;
    page.update({{"headlines", evaluation_headlines(*report.trials, evaluation)},
                 {"tables", evaluation_tables(evaluation)},
                 {"labels", report.trials->labels},
                 {"confusion", confusion_rows(*report.trials, evaluation)},
                 {"mistakes", worst_mistakes(*report.trials, report.channel)}});
  }
  return render_page(
      "run_report", page,
      {{"loss", learning_chart(report.histories, &Epoch::loss, &Epoch::validation_loss, 1)},
       {"accuracy", learning_chart(report.histories, &Epoch::accuracy, &Epoch::validation_instance_accuracy, 100)}});
}

}  // namespace soundmark
