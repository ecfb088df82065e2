#include "data/dataset.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "data/names.h"

namespace soundmark {

std::string Dataset::place(const Clip& clip) const {
  return clip.line > 0 ? fmt::format("{} line {}: ", source.filename(), clip.line) : "";
}

Selection Dataset::all() const {
  Selection selection(clips.size());
  std::iota(selection.begin(), selection.end(), 0);
  return selection;
}

Selection select_listed(const Dataset& dataset, const Path& path) {
  std::unordered_map<std::string_view, Index> by_name;
  for (const Index i : dataset.all()) by_name[dataset.clips[i].name] = i;
  const ClipList list(path, {});
  Names labels(dataset.labels);
  Selection selection;
  std::vector<std::string> problems;
  for (const TableRow& row : list.rows) {
    const auto found = by_name.find(list.name(row));
    const std::string_view label = row.cell(list.label);
    if (found == by_name.end()) {
      problems.push_back(
          fmt::format("{}: {} is not in {}", list.place(row), list.name(row), dataset.source.filename()));
    } else if (const Clip& clip = dataset.clips[found->second]; !label.empty() && labels.add(label) != clip.label) {
      problems.push_back(fmt::format("{}: {} is '{}' here and '{}' in {}", list.place(row), clip.name, label,
                                     dataset.labels[clip.label], dataset.source.filename()));
    } else {
      selection.push_back(found->second);
    }
  }
  if (!problems.empty()) throw InputError("{} does not match its data set:{}", path, indented_list(problems));
  std::ranges::sort(selection);
  selection.erase(std::ranges::unique(selection).begin(), selection.end());
  return selection;
}

void fingerprint(Dataset& dataset, const Selection& clips, ThreadPool& threads, Observer& observer) {
  Selection unread;
  std::ranges::copy_if(clips, std::back_inserter(unread), [&](Index i) { return dataset.clips[i].content.empty(); });
  std::vector<std::string> problems(unread.size());
  Tally tally(observer, "Reading files", std::ssize(unread));
  threads.for_each(std::ssize(unread), [&](Index i) {
    Clip& clip = dataset.clips[unread[i]];
    try {
      if (Decoder(dataset.path(clip)).next().frames == 0) throw InputError("{} has no samples", dataset.path(clip));
      clip.content = hash_file(dataset.path(clip));
    } catch (const InputError& error) {
      problems[i] = dataset.place(clip) + error.what();
    }
    tally.tick();
  });
  refuse_files(dataset, std::move(problems));
}

void refuse_files(const Dataset& dataset, std::vector<std::string> problems) {
  std::erase(problems, "");
  if (problems.empty()) return;
  const bool listed = dataset.clips.front().line > 0;
  throw InputError("{} of {} cannot be used{}:{}", counted(std::ssize(problems), "file"), dataset.source,
                   listed ? " (paths are relative to the list's folder)" : "", indented_list(problems, 1000));
}

}  // namespace soundmark
