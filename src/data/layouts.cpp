// The ways in which data sets are laid out on disk.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/text.h"
#include "data/dataset.h"
#include "data/names.h"

namespace soundmark {
namespace {

constexpr Index most_folds = 1000;

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

struct Origin {
  std::string location;
  std::string_view device;
};

/// What the DCASE sets put in a name: b020_90_100.wav, or airport-barcelona-0-0-a.wav with a further number in 2022.
std::optional<Origin> origin_in_name(std::string_view name) {
  name = split(name, '/').back();
  name = name.substr(0, name.rfind('.'));
  if (const auto parts = split(name, '_'); parts.size() == 3 && parts[0].size() == 4 && !is_digits(parts[0]) &&
                                           is_digits(parts[0].substr(1)) && is_digits(parts[1]) &&
                                           is_digits(parts[2])) {
    return Origin{std::string(parts[0])};
  }
  const auto parts = split(name, '-');
  if (parts.size() < 5 || parts.size() > 6 || is_digits(parts[1]) ||
      !std::all_of(parts.begin() + 2, parts.end() - 1, is_digits) || parts.back().size() > 2 ||
      is_digits(parts.back())) {
    return std::nullopt;
  }
  return Origin{fmt::format("{}-{}", parts[1], parts[2]), parts.back()};
}

/// Gathers clips, and then numbers their labels in sorted order.
class Collector {
 public:
  Collector(Path source, Path root) : dataset_{std::move(source), std::move(root)} {}

  Clip& add(std::string name, Index line, std::string_view label, std::string_view group, std::string_view device) {
    dataset_.clips.push_back({std::move(name), line, labels_.add(label), group.empty() ? -1 : groups_.add(group),
                              device.empty() ? -1 : devices_.add(device)});
    return dataset_.clips.back();
  }

  const std::vector<Clip>& clips() const { return dataset_.clips; }
  Index label_number(std::string_view label) const { return labels_.find(label); }

  Dataset finish(bool locations_from_names, Observer& observer) && {
    if (locations_from_names) read_origins();
    for (const std::string& variant : labels_.variants())
      observer.warn(fmt::format("the labels {} count as one class", variant));
    const std::vector<std::string> labels = labels_.spellings();
    dataset_.labels = labels;
    std::ranges::sort(dataset_.labels);
    for (Clip& clip : dataset_.clips)
      clip.label = std::ranges::lower_bound(dataset_.labels, labels[clip.label]) - dataset_.labels.begin();
    dataset_.groups = groups_.spellings();
    dataset_.devices = devices_.spellings();
    return std::move(dataset_);
  }

 private:
  void read_origins() {
    if (!std::ranges::all_of(dataset_.clips, [](const Clip& clip) { return origin_in_name(clip.name).has_value(); }))
      return;
    for (Clip& clip : dataset_.clips) {
      const Origin origin = origin_in_name(clip.name).value_or(Origin{});
      clip.group = groups_.add(origin.location);
      if (clip.device < 0 && !origin.device.empty()) clip.device = devices_.add(origin.device);
    }
  }

  Dataset dataset_;
  Names labels_;
  Names groups_;
  Names devices_;
};

/// 3 from "3", "3.0" or "fold3".
std::optional<Index> fold_number(std::string_view text) {
  if (lower(text).starts_with("fold")) text = trim(text.substr(4));
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number) || *number < 0 || *number > most_folds) return std::nullopt;
  return static_cast<Index>(*number);
}

std::vector<Fold> folds_from_column(const std::vector<Index>& numbers) {
  std::map<Index, Fold> by_number;
  for (const Index number : numbers) by_number[number].number = number;
  std::vector<Fold> folds;
  for (auto& [number, fold] : by_number) {
    for (Index i = 0; i < std::ssize(numbers); ++i) (numbers[i] == number ? fold.test : fold.train).push_back(i);
    folds.push_back(std::move(fold));
  }
  return folds;
}

std::optional<Path> first_file(const Path& folder, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    if (is_regular_file(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::vector<Fold> folds_from_lists(const Dataset& dataset, const Path& setup) {
  std::vector<Fold> folds;
  for (Index number = 0; number <= most_folds; ++number) {
    const auto list = [&](std::string_view side) {
      return first_file(setup,
                        {fmt::format("fold{}_{}.csv", number, side), fmt::format("fold{}_{}.txt", number, side)});
    };
    const std::optional<Path> train = list("train");
    if (!train) continue;
    const std::optional<Path> test = list("evaluate") ? list("evaluate") : list("test");
    if (!test) throw InputError("{} has no fold{}_evaluate or fold{}_test beside it", *train, number, number);
    folds.push_back({number, select_listed(dataset, *train), select_listed(dataset, *test)});
  }
  return folds;
}

std::string row_problem(const ClipList& list, const TableRow& row) {
  const std::string_view label = row.cell(list.label);
  if (label.empty()) return "has no label";
  if (label.size() > 200 || label.find_first_of("\r\n\t") != std::string_view::npos) {
    return "has a label with a line break or a tab, or of over 200 bytes; look for a stray quote or separator";
  }
  if (list.fold >= 0 && !fold_number(row.cell(list.fold))) {
    return fmt::format("has the fold '{}', which is not a whole number up to {}", row.cell(list.fold), most_folds);
  }
  return {};
}

Dataset load_table(const Path& path, const ColumnNames& columns, Observer& observer) {
  const ClipList list(path, columns);
  if (list.label < 0) {
    throw InputError("{} has no column of labels{}; name it label, or choose it with --label-column", path,
                     list.header.empty() ? "" : fmt::format(" among '{}'", fmt::join(list.header, "', '")));
  }
  Collector collector(path, list.audio_root());
  std::unordered_map<std::string, Index> seen;
  std::vector<Index> fold_numbers;
  std::vector<std::string> problems;
  std::vector<std::string> repeats;
  for (const TableRow& row : list.rows) {
    const std::string name = list.name(row);
    const std::string_view label = row.cell(list.label);
    if (const std::string problem = row_problem(list, row); !problem.empty()) {
      problems.push_back(fmt::format("{}: {} {}", list.place(row), name, problem));
    } else if (const auto [earlier, fresh] = seen.try_emplace(name, std::ssize(collector.clips())); fresh) {
      collector.add(name, row.line, label, row.cell(list.group), row.cell(list.device));
      if (list.fold >= 0) fold_numbers.push_back(fold_number(row.cell(list.fold)).value_or(0));
    } else if (const Clip& clip = collector.clips()[earlier->second]; collector.label_number(label) != clip.label) {
      problems.push_back(fmt::format("{}: {} is '{}' here, but has another label on line {}", list.place(row), name,
                                     label, clip.line));
    } else {
      repeats.push_back(fmt::format("{}: {} is on line {} too", list.place(row), name, clip.line));
    }
  }
  if (!problems.empty()) throw InputError("{} cannot be used:{}", path, indented_list(problems, 1000));
  if (!repeats.empty()) observer.warn(fmt::format("repeated rows count once:{}", indented_list(repeats, 5)));

  Dataset dataset = std::move(collector).finish(list.group < 0 && columns.group != "none", observer);
  const Path setup = path.parent_path() / "evaluation_setup";
  if (list.fold >= 0) {
    dataset.folds = folds_from_column(fold_numbers);
  } else if (path.stem() == "meta" && is_directory(setup) && columns.fold != "none") {
    dataset.folds = folds_from_lists(dataset, setup);
  }
  return dataset;
}

Dataset load_class_folders(const Path& folder, const ColumnNames& columns, Observer& observer) {
  Collector collector(folder, folder);
  std::vector<std::string> loose;
  for (const Path& file : find_audio(folder)) {
    const Path name = file.lexically_relative(folder);
    if (name.has_parent_path()) {
      collector.add(name, 0, trim(name.begin()->native()), {}, {});
    } else {
      loose.push_back(name);
    }
  }
  if (collector.clips().empty()) {
    throw InputError("{} is not a data set: it needs meta.csv, or a subfolder of audio files for each class", folder);
  }
  if (!loose.empty())
    observer.warn(fmt::format("files outside any class folder are left out:{}", indented_list(loose, 5)));
  return std::move(collector).finish(columns.group != "none", observer);
}

}  // namespace

Dataset load_dataset(const Path& data, const ColumnNames& columns, Observer& observer) {
  if (!is_directory(data)) return load_table(data, columns, observer);
  const std::optional<Path> list = first_file(data, {"meta.csv", "meta.tsv", "meta.txt", "meta/esc50.csv"});
  return list ? load_table(*list, columns, observer) : load_class_folders(data, columns, observer);
}

}  // namespace soundmark
