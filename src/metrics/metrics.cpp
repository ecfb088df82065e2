#include "metrics/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include "base/random.h"
#include "data/names.h"

namespace soundmark {
namespace {

constexpr Index resamples = 1000;

/// A probability of zero would make the log loss infinite.
constexpr double least_probability = 1e-15;

struct Count {
  double right = 0;
  double total = 0;
};

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> deviation(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return std::sqrt(sum / static_cast<double>(values.size() - 1));
}

/// Accuracy and macro accuracy from a count for each class, or nothing if all are empty.
std::optional<std::pair<double, double>> accuracies(std::span<const Count> classes) {
  Count all;
  Count recalls;
  for (const Count& count : classes) {
    if (count.total == 0) continue;
    all = {all.right + count.right, all.total + count.total};
    recalls = {recalls.right + count.right / count.total, recalls.total + 1};
  }
  if (all.total == 0) return std::nullopt;
  return std::pair(all.right / all.total, recalls.right / recalls.total);
}

Summary summarise(std::string name, const std::vector<const Outcome*>& outcomes, size_t classes) {
  std::vector<Count> counts(classes);
  std::vector<double> losses;
  std::set<Index> clips;
  Count segments;
  for (const Outcome* outcome : outcomes) {
    clips.insert(outcome->clip);
    counts[outcome->truth].right += outcome->predicted == outcome->truth ? 1 : 0;
    ++counts[outcome->truth].total;
    segments.right += static_cast<double>(outcome->segments_right);
    segments.total += static_cast<double>(outcome->segments);
    if (outcome->truth_probability)
      losses.push_back(-std::log(std::max(*outcome->truth_probability, least_probability)));
  }
  const auto [accuracy, macro_accuracy] = accuracies(counts).value_or(std::pair(0.0, 0.0));
  Summary summary{std::move(name), std::ssize(clips), accuracy, macro_accuracy};
  if (losses.size() == outcomes.size()) summary.log_loss = mean(losses);
  if (segments.total > 0) summary.instance_accuracy = segments.right / segments.total;
  return summary;
}

/// A summary for each of `names` that some outcome belongs to. `part` gives -1 for none.
std::vector<Summary> break_down(const Trials& trials, const std::vector<std::string>& names,
                                const std::function<Index(const Outcome&)>& part) {
  std::vector<std::vector<const Outcome*>> parts(names.size());
  for (const Outcome& outcome : trials.outcomes) {
    if (part(outcome) >= 0) parts[part(outcome)].push_back(&outcome);
  }
  std::vector<Summary> summaries;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!parts[i].empty()) summaries.push_back(summarise(names[i], parts[i], trials.labels.size()));
  }
  return summaries;
}

Summary mean_of_runs(const Trials& trials, const std::vector<Summary>& runs) {
  const auto average = [&](auto member) -> std::optional<double> {
    std::vector<double> values;
    for (const Summary& run : runs) {
      if (const std::optional<double> value = run.*member) values.push_back(*value);
    }
    return values.size() == runs.size() ? std::optional(mean(values)) : std::nullopt;
  };
  std::set<Index> clips;
  for (const Outcome& outcome : trials.outcomes) clips.insert(outcome.clip);
  return {"all",
          std::ssize(clips),
          average(&Summary::accuracy).value_or(0),
          average(&Summary::macro_accuracy).value_or(0),
          average(&Summary::log_loss),
          average(&Summary::instance_accuracy)};
}

Span middle_95(std::vector<double> values) {
  std::ranges::sort(values);
  return {values[values.size() / 40], values[values.size() - 1 - values.size() / 40]};
}

/// Clips of one location are alike, so it is locations that are drawn, with all their answers in all runs.
void resample_locations(const Trials& trials, Evaluation& evaluation) {
  const size_t classes = trials.dataset->labels.size();
  std::map<std::string_view, std::map<size_t, Count>> by_location;
  for (const Outcome& outcome : trials.outcomes) {
    const Clip& clip = trials.dataset->clips[outcome.clip];
    Count& count = by_location[clip.group >= 0 ? trials.dataset->groups[clip.group] : clip.name]
                              [outcome.run * classes + outcome.truth];
    count = {count.right + (outcome.predicted == outcome.truth ? 1 : 0), count.total + 1};
  }
  std::vector<std::vector<std::pair<size_t, Count>>> locations;
  locations.reserve(by_location.size());
  for (const auto& [name, cells] : by_location) locations.emplace_back(cells.begin(), cells.end());

  Random random("bootstrap", {});
  std::vector<double> plain;
  std::vector<double> macro;
  for (Index round = 0; round < resamples; ++round) {
    std::vector<Count> cells(trials.runs.size() * classes);
    for (size_t i = 0; i < locations.size(); ++i) {
      for (const auto& [cell, count] : random.pick(locations))
        cells[cell] = {cells[cell].right + count.right, cells[cell].total + count.total};
    }
    std::vector<double> run_plain;
    std::vector<double> run_macro;
    for (size_t run = 0; run < trials.runs.size(); ++run) {
      if (const auto both = accuracies(std::span(cells).subspan(run * classes, classes))) {
        run_plain.push_back(both->first);
        run_macro.push_back(both->second);
      }
    }
    plain.push_back(mean(run_plain));
    macro.push_back(mean(run_macro));
  }
  evaluation.resampled = plain;
  evaluation.accuracy_interval = middle_95(plain);
  evaluation.macro_interval = middle_95(macro);
}

void measure_spread(const Trials& trials, Evaluation& evaluation) {
  std::vector<double> all;
  std::map<std::optional<Index>, std::vector<double>> by_seed;
  for (size_t run = 0; run < trials.runs.size(); ++run) {
    all.push_back(evaluation.runs[run].accuracy);
    by_seed[trials.runs[run].seed].push_back(all.back());
  }
  std::vector<double> seed_means;
  seed_means.reserve(by_seed.size());
  for (const auto& [seed, values] : by_seed) seed_means.push_back(mean(values));
  evaluation.run_deviation = deviation(all);
  evaluation.seed_deviation = deviation(seed_means);
}

void measure_confidence(const Trials& trials, Evaluation& evaluation) {
  std::array<double, 10> excess{};
  Count certain;
  for (const Outcome& outcome : trials.outcomes) {
    const double right = outcome.predicted == outcome.truth ? 1 : 0;
    excess.at(std::min<size_t>(9, static_cast<size_t>(10 * outcome.confidence))) += outcome.confidence - right;
    if (outcome.uncertain == false) certain = {certain.right + right, certain.total + 1};
  }
  const auto total = static_cast<double>(trials.outcomes.size());
  if (evaluation.overall.log_loss) {
    evaluation.calibration_error = std::transform_reduce(excess.begin(), excess.end(), 0.0, std::plus(),
                                                         [&](double sum) { return std::abs(sum) / total; });
  }
  if (!std::ranges::all_of(trials.outcomes, [](const Outcome& o) { return o.uncertain.has_value(); })) return;
  evaluation.coverage = certain.total / total;
  if (certain.total > 0) evaluation.certain_accuracy = certain.right / certain.total;
}

std::string run_name(const Trials& trials, size_t number) {
  const Run& run = trials.runs[number];
  const std::string name = run.fold ? fmt::format("fold {}", *run.fold) : fmt::format("run {}", number + 1);
  if (!run.table.empty() && std::ranges::count(trials.runs, run.fold, &Run::fold) > 1) return name + ", " + run.table;
  const bool several_seeds = std::ranges::any_of(trials.runs, [&](const Run& other) { return other.seed != run.seed; });
  return several_seeds && run.seed ? fmt::format("{}, seed {}", name, *run.seed) : name;
}

}  // namespace

Index Trials::label(const std::string& name) {
  const Index number = known_.add(name);
  if (number == std::ssize(labels)) labels.push_back(name);
  return number;
}

Gain gain_over(const Evaluation& other, const Evaluation& own) {
  std::vector<double> gains(resamples);
  std::ranges::transform(own.resampled, other.resampled, gains.begin(), std::minus());
  return {own.overall.accuracy - other.overall.accuracy, middle_95(gains)};
}

Evaluation evaluate(const Trials& trials) {
  const Dataset& dataset = *trials.dataset;
  std::vector<std::string> run_names(trials.runs.size());
  for (size_t run = 0; run < run_names.size(); ++run) run_names[run] = run_name(trials, run);

  Evaluation evaluation;
  evaluation.runs = break_down(trials, run_names, &Outcome::run);
  evaluation.overall = mean_of_runs(trials, evaluation.runs);
  evaluation.classes = break_down(trials, trials.labels, &Outcome::truth);
  evaluation.devices =
      break_down(trials, dataset.devices, [&](const Outcome& o) { return dataset.clips[o.clip].device; });
  std::ranges::sort(evaluation.devices, {}, &Summary::name);
  evaluation.device_groups = break_down(trials, {"seen", "unseen"}, [](const Outcome& o) -> Index {
    if (!o.seen_device) return -1;
    return *o.seen_device ? 0 : 1;
  });
  evaluation.confusion.assign(trials.labels.size(), std::vector<Index>(trials.labels.size()));
  for (const Outcome& outcome : trials.outcomes) ++evaluation.confusion[outcome.truth][outcome.predicted];
  measure_spread(trials, evaluation);
  measure_confidence(trials, evaluation);
  resample_locations(trials, evaluation);
  return evaluation;
}

}  // namespace soundmark
