// The ways in which data sets are laid out on disk.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/text.h"
#include "data/collector.h"
#include "data/label_tracks.h"

namespace soundmark {
namespace {

constexpr Index most_folds = 1000;

/// 3 from "3", "3.0" or "fold3".
std::optional<Index> fold_number(std::string_view text) {
  if (lower(text).starts_with("fold")) text = trim(text.substr(4));
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number) || *number < 0 || *number > most_folds) return std::nullopt;
  return static_cast<Index>(*number);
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

Entry entry_of(const ClipList& list, const TableRow& row) {
  Entry entry{
      list.place(row), {list.name(row), row.line}, row.cell(list.label), row.cell(list.group), row.cell(list.device)};
  if (list.fold >= 0) {
    entry.fold = fold_number(row.cell(list.fold)).value_or(-1);
    if (entry.fold < 0) {
      throw InputError("{} has the fold '{}', which is not a whole number up to {}", entry.clip.name,
                       row.cell(list.fold), most_folds);
    }
  }
  entry.clip.stretch = list.stretch(row);
  return entry;
}

Dataset load_table(const Path& path, const ColumnNames& columns, const Path& audio, Observer& observer) {
  const ClipList list(path, columns);
  if (list.label < 0) {
    throw InputError("{} has no column of labels{}; name it label, or choose it with --label-column", path,
                     list.header.empty() ? "" : fmt::format(" among '{}'", fmt::join(list.header, "', '")));
  }
  if (list.unread_start >= 0) {
    observer.warn(
        fmt::format("{}: the column '{}' is not read as times, so each label is for a whole file. For stretches, give "
                    "their seconds with --start-column and --end-column; otherwise give --start-column none",
                    path, list.header[list.unread_start]));
  }
  Collector collector(path, audio.empty() ? list.audio_root() : audio);
  for (const TableRow& row : list.rows) {
    try {
      collector.add(entry_of(list, row));
    } catch (const InputError& error) {
      collector.refuse(list.place(row), error.what());
    }
    collector.check_classes();
  }
  Dataset dataset = std::move(collector).finish(list.group < 0 && columns.group != "none", observer);
  const Path setup = path.parent_path() / "evaluation_setup";
  if (list.fold < 0 && path.stem() == "meta" && is_directory(setup) && columns.fold != "none") {
    dataset.folds = folds_from_lists(dataset, setup);
  }
  return dataset;
}

/// Subfolders may be classes whose clips have a few notes beside them, or sites whose recordings are partly labelled.
void refuse_two_readings(const Dataset& tracks) {
  std::set<Path> labelled;
  for (const Clip& clip : tracks.clips) labelled.insert(clip.name);
  std::set<Path> subfolders;
  const std::vector<Path> files = find_audio(tracks.root);
  for (const Path& file : files) {
    if (const Path name = file.lexically_relative(tracks.root); name.has_parent_path())
      subfolders.insert(*name.begin());
  }
  if (subfolders.size() < 2 || labelled.size() == files.size()) return;
  throw InputError(
      "{0} has label tracks for {1} of its {2} recordings, and subfolders that could be classes. To use the tracks, "
      "give --audio {0}; to use the subfolders' names, give --start-column none",
      tracks.source, labelled.size(), files.size());
}

void warn_of_tables(const Path& folder, Observer& observer) {
  const std::vector<Path> tables =
      find_files(folder, [](const Path& file) { return lower(file.extension().native()) == ".csv"; });
  if (tables.empty()) return;
  const std::vector<std::string> names(tables.begin(), tables.end());
  observer.warn("only the label tracks are read; to use a table, give it as DATA:" + indented_list(names, 5));
}

Dataset load_class_folders(const Path& folder, const ColumnNames& columns, Observer& observer) {
  Collector collector(folder, folder);
  std::vector<std::string> loose;
  const std::vector<Path> files = find_audio(folder);
  for (const Path& file : files) {
    const Path name = file.lexically_relative(folder);
    if (name.has_parent_path()) {
      collector.add({name, {name}, trim(name.begin()->native())});
    } else {
      loose.push_back(name);
    }
  }
  if (loose.size() == files.size()) {
    throw InputError(
        "{} is not a data set: it needs meta.csv, a subfolder of audio files for each class, or label tracks", folder);
  }
  if (!loose.empty())
    observer.warn(fmt::format("files outside any class folder are left out:{}", indented_list(loose, 5)));
  return std::move(collector).finish(columns.group != "none", observer);
}

}  // namespace

Dataset load_dataset(const Path& data, const ColumnNames& columns, Observer& observer, const Path& audio) {
  const std::optional<Path> list = first_file(data, {"meta.csv", "meta.tsv", "meta.txt", "meta/esc50.csv"});
  if (list) return load_table(*list, columns, audio, observer);
  if (std::optional<Dataset> tracks =
          columns.start == "none" ? std::nullopt : load_label_tracks(data, audio, observer)) {
    if (audio.empty() && is_directory(data)) refuse_two_readings(*tracks);
    if (is_directory(data)) warn_of_tables(data, observer);
    return std::move(*tracks);
  }
  if (!is_directory(data)) return load_table(data, columns, audio, observer);
  if (!audio.empty())
    observer.warn(fmt::format("--audio is not used, since {} has neither a list nor label tracks", data));
  return load_class_folders(data, columns, observer);
}

}  // namespace soundmark
