#include "data/dataset.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "audio/decoder.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "data/clip_reader.h"
#include "data/names.h"

namespace soundmark {
namespace {

/// Returns a line for each file, which is empty unless it failed.
std::vector<std::string> hash_files(Dataset& dataset, const Selection& clips, ThreadPool& threads, Observer& observer,
                                    bool decode) {
  Selection unread;
  std::ranges::copy_if(clips, std::back_inserter(unread), [&](Index i) { return dataset.clips[i].content.empty(); });
  const std::vector<FileRun> runs = file_runs(dataset, unread);
  std::vector<std::string> problems(runs.size());
  Tally tally(observer, "Reading files", std::ssize(runs));
  threads.for_each(std::ssize(runs), [&](Index run) {
    const Clip& first = dataset.clips[unread[runs[run].begin]];
    const Path path = dataset.path(first);
    try {
      if (decode && Decoder(path).next().frames == 0) throw InputError("{} has no samples", path);
      const std::string hash = hash_file(path);
      for (Index i = runs[run].begin; i < runs[run].end; ++i) {
        Clip& clip = dataset.clips[unread[i]];
        clip.content = clip.stretch ? hash_text(hash + clip.title().substr(clip.name.size())) : hash;
      }
    } catch (const InputError& error) {
      problems[run] = dataset.place(first) + error.what();
    }
    tally.tick();
  });
  return problems;
}

}  // namespace

std::string Clip::title() const {
  return stretch ? fmt::format("{}@{}-{}", name, stretch->start_s, stretch->end_s) : name;
}

std::string Dataset::place(const Clip& clip) const {
  return clip.line > 0 ? fmt::format("{} line {}: ", source.filename(), clip.line) : "";
}

Selection Dataset::all() const {
  Selection selection(clips.size());
  std::iota(selection.begin(), selection.end(), 0);
  return selection;
}

Dataset unlabelled(const std::vector<std::string>& files) {
  Dataset dataset{.source = "the command line"};
  for (const std::string& file : files) dataset.clips.push_back({file});
  return dataset;
}

Selection select_listed(const Dataset& dataset, const Path& path) {
  // A title names one clip, and a file's name all of its stretches.
  std::unordered_map<std::string, FileRun> named;
  for (const FileRun& run : file_runs(dataset, dataset.all())) {
    for (Index i = run.begin; i < run.end && dataset.clips[i].stretch; ++i)
      named.try_emplace(dataset.clips[i].title(), i, i + 1);
    named.try_emplace(dataset.clips[run.begin].name, run);
  }
  const ClipList list(path, {});
  Names labels(dataset.labels);
  Selection selection;
  std::vector<std::string> problems;
  for (const TableRow& row : list.rows) {
    Clip listed{list.name(row)};
    auto found = named.find(listed.name);
    if (found != named.end() && dataset.clips[found->second.end - 1].stretch) {
      listed.stretch = concerning(list.place(row), [&] { return list.stretch(row); });
      found = named.find(listed.title());
    }
    if (found == named.end()) {
      problems.push_back(
          fmt::format("{}: {} is not in {}", list.place(row), listed.title(), dataset.source.filename()));
      continue;
    }
    FileRun& run = found->second;
    const Clip& clip = dataset.clips[run.end - 1];
    const std::string_view label = row.cell(list.label);
    if (clip.title() == listed.title() && !label.empty() && labels.add(label) != clip.label) {
      problems.push_back(fmt::format("{}: {} is '{}' here and '{}' in {}", list.place(row), clip.title(), label,
                                     dataset.labels[clip.label], dataset.source.filename()));
    }
    for (; run.begin < run.end; ++run.begin) selection.push_back(run.begin);
  }
  if (!problems.empty()) throw InputError("{} does not match its data set:{}", path, indented_list(problems));
  std::ranges::sort(selection);
  selection.erase(std::ranges::unique(selection).begin(), selection.end());
  return selection;
}

void hash_clips(Dataset& dataset, const Selection& clips, ThreadPool& threads) {
  Observer nobody;
  hash_files(dataset, clips, threads, nobody, false);
}

void fingerprint(Dataset& dataset, const Selection& clips, ThreadPool& threads, Observer& observer) {
  refuse_files(dataset, hash_files(dataset, clips, threads, observer, true));
}

void refuse_files(const Dataset& dataset, std::vector<std::string> problems) {
  std::erase(problems, "");
  if (problems.empty()) return;
  const bool listed = dataset.clips.front().line > 0;
  throw InputError("{} of {} cannot be used{}:{}", counted(std::ssize(problems), "file"), dataset.source,
                   listed ? " (paths are relative to the list's folder)" : "", indented_list(problems, 1000));
}

}  // namespace soundmark
