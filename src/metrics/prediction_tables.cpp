// Reads the answers of any system.

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "data/answer_table.h"
#include "metrics/predictions.h"

namespace soundmark {
namespace {

double probability(const ClipList& list, const TableRow& row, Index column) {
  if (column < 0) return 0;
  const std::optional<double> value = parse_decimal(row.cell(column));
  if (!value || *value < 0 || *value > 1.0001) {
    throw InputError("{}: '{}' under {} is not a probability from 0 to 1", list.place(row), row.cell(column),
                     list.header[column]);
  }
  return *value;
}

/// The clips that are in one selection and not in the other.
Selection mismatches(const Selection& a, const Selection& b) {
  Selection odd;
  std::ranges::set_symmetric_difference(a, b, std::back_inserter(odd));
  return odd;
}

/// The fold whose test side is exactly `answered`, or null if that is the whole data set.
const Fold* matching_fold(const Dataset& dataset, const Path& table, const Selection& answered, const Fold* wanted) {
  const Fold* nearest = wanted;
  Selection odd = mismatches(wanted ? wanted->test : dataset.all(), answered);
  for (const Fold& fold : wanted ? std::span<const Fold>() : dataset.folds) {
    if (Selection own = mismatches(fold.test, answered); own.size() < odd.size() || (own.empty() && !nearest)) {
      nearest = &fold;
      odd = std::move(own);
    }
  }
  if (odd.empty()) return nearest;
  std::vector<std::string> lines;
  for (const Index clip : odd) {
    lines.push_back(dataset.clips[clip].title() + (std::ranges::binary_search(answered, clip)
                                                       ? " is not in the fold's test side"
                                                       : " has no answer"));
  }
  const std::string remedy = nearest ? fmt::format("it is nearest to fold {}", nearest->number)
                                     : "to score a part, give --folds as crossval had it, or that part's own list";
  throw InputError("{} must answer for exactly the clips that are tested, or its score would mislead; {}:{}", table,
                   remedy, indented_list(lines, 10));
}

}  // namespace

void add_table_run(Trials& trials, const Path& table, const Fold* fold) {
  const Dataset& dataset = *trials.dataset;
  const ClipList list = read_answer_table(table);
  if (list.label < 0) throw InputError("{} has no column of predicted labels; name it scene_label", table);
  const ClipFinder finder(dataset);
  const std::vector<Index> columns = label_columns(list, dataset.labels);

  std::unordered_map<Index, size_t> outcome_of;
  Selection answered;
  std::vector<std::string> problems;
  for (const TableRow& row : list.rows) {
    const Index clip = finder.find(list.name(row));
    if (clip < 0 || row.cell(list.label).empty()) {
      problems.push_back(fmt::format("{}: {} {}", list.place(row), list.name(row),
                                     clip < 0 ? "is not one clip of the truth" : "has no label"));
      continue;
    }
    Outcome outcome{clip, std::ssize(trials.runs), dataset.clips[clip].label,
                    trials.label(std::string(row.cell(list.label)))};
    if (std::ssize(trials.labels) > most_classes)
      throw InputError("{} has over {} different labels", table, most_classes);
    if (!columns.empty()) outcome.truth_probability = probability(list, row, columns[outcome.truth]);
    if (outcome.predicted < std::ssize(columns))
      outcome.confidence = probability(list, row, columns[outcome.predicted]);
    if (const auto [earlier, fresh] = outcome_of.try_emplace(clip, trials.outcomes.size()); fresh) {
      answered.push_back(clip);
      trials.outcomes.push_back(outcome);
    } else if (trials.outcomes[earlier->second].predicted != outcome.predicted) {
      problems.push_back(fmt::format("{}: {} already has another answer", list.place(row), list.name(row)));
    }
  }
  if (!problems.empty()) throw InputError("{} cannot be scored:{}", table, indented_list(problems));

  std::ranges::sort(answered);
  fold = matching_fold(dataset, table, answered, fold);
  trials.runs.push_back({.fold = fold ? std::optional(fold->number) : std::nullopt, .table = table});
  if (!fold) return;
  std::set<Index> trained;
  for (const Index clip : fold->train) trained.insert(dataset.clips[clip].device);
  for (const auto& [clip, at] : outcome_of) {
    if (dataset.clips[clip].device >= 0) trials.outcomes[at].seen_device = trained.contains(dataset.clips[clip].device);
  }
}

}  // namespace soundmark
