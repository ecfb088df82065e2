#include "cli/scan_folder.h"

#include <set>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/text.h"

namespace soundmark {
namespace {

constexpr std::array<std::pair<const char*, ScanFormat>, 5> tables = {{{"segments.csv", ScanFormat::csv},
                                                                       {"segments.jsonl", ScanFormat::json},
                                                                       {"windows.csv", ScanFormat::windows},
                                                                       {"intervals.csv", ScanFormat::intervals},
                                                                       {"days.csv", ScanFormat::days}}};

/// Each recording's path below the folder that holds them all, without its ending unless another differs only in that.
std::map<std::string, Path> track_names(const std::vector<Source>& sources) {
  std::map<std::string, Path> names;
  std::multiset<Path> stems;
  std::optional<Path> common;
  for (const Source& source : sources) {
    const Path path = names[source.name] =
        absolute(Path(source.is_live() ? "standard-input" : source.name)).lexically_normal();
    stems.insert(Path(path).replace_extension());
    Path folder = common.value_or(path.parent_path());
    while (*path.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
    common = folder;
  }
  for (auto& [name, path] : names) {
    const Path stem = Path(path).replace_extension();
    path = (stems.count(stem) > 1 ? path : stem).lexically_relative(common.value_or(""));
  }
  return names;
}

}  // namespace

void ScanFolder::File::write(std::string_view text) {
  hash.add(text);
  file.write(text);
}

ScanFolder::Output::Output(const Path& path, ScanFormat format, const ScanFacts& facts, const Path& base)
    : file(path), writer(format, false, facts, std::bind_front(&File::write, &file), base) {}

ScanFolder::ScanFolder(const Path& folder, const Path& state, const std::vector<Source>& sources,
                       const ScanFacts& facts, bool overwrite, Observer& observer)
    : folder_(folder),
      state_(state / "written"),
      facts_(facts),
      overwrite_(overwrite),
      observer_(observer),
      lock_(folder / "report.html"),
      track_names_(track_names(sources)),
      report_(facts) {
  refuse_changed(folder / "report.html");
  warn_of_other_tracks(sources);
  for (const auto& [name, format] : tables) {
    refuse_changed(folder / name);
    tables_.emplace_back(folder / name, format, facts, canonical(folder));
  }
}

std::array<Path, 2> ScanFolder::track_paths(const Source& source) const {
  const std::string name = track_names_.at(source.name);
  return {folder_ / "audacity" / (name + ".txt"), folder_ / "raven" / (name + ".selections.txt")};
}

void ScanFolder::warn_of_other_tracks(const std::vector<Source>& sources) const {
  std::set<Path> own;
  for (const Source& source : sources) own.insert(track_paths(source)[0]);
  std::vector<std::string> others;
  for (const Path& track : is_directory(folder_ / "audacity")
                               ? find_files(folder_ / "audacity", [](const Path&) { return true; })
                               : std::vector<Path>()) {
    if (!own.contains(track)) others.push_back(track);
  }
  if (!others.empty()) observer_.warn("label tracks of an earlier scan stay in the folder:" + indented_list(others, 3));
}

bool ScanFolder::is_changed(const Path& path) const {
  return !overwrite_ && exists(path) && !exists(state_ / hash_file(path));
}

void ScanFolder::refuse_changed(const Path& path) const {
  if (!is_changed(path)) return;
  throw Error(
      "{} is not as a scan left it. To write over it, give --overwrite; to keep it, move it or choose another output",
      path);
}

// It is checked again, since someone may have corrected it during a long scan.
void ScanFolder::commit(File& file) const {
  refuse_changed(file.path);
  write_file(state_ / file.hash.hex(), {}, Durability::cached);
  file.file.commit();
}

void ScanFolder::commit(std::list<Output>& outputs) const {
  for (Output& output : outputs) {
    output.writer.finish();
    commit(output.file);
  }
  outputs.clear();
}

void ScanFolder::commit_tracks() {
  tracks_.remove_if([&](const Output& track) {
    const bool changed = is_changed(track.file.path);
    if (changed) corrected_.push_back(track.file.path);
    return changed;
  });
  commit(tracks_);
}

void ScanFolder::scored(const Source& source, const Slice& slice) {
  for (Output& table : tables_) table.writer.scored(source, slice);
}

void ScanFolder::decided(const Segment& segment, const Slice& slice) {
  for (Output& table : tables_) table.writer.decided(segment, slice);
  report_.decided(segment, slice);
  if (std::exchange(tracked_, segment.source) == segment.source) return;
  commit_tracks();
  const auto [audacity, raven] = track_paths(*segment.source);
  tracks_.emplace_back(audacity, ScanFormat::audacity, facts_, Path());
  tracks_.emplace_back(raven, ScanFormat::raven, facts_, Path());
}

void ScanFolder::closed(const Segment& segment) {
  for (Output& table : tables_) table.writer.closed(segment);
  for (Output& track : tracks_) track.writer.closed(segment);
  report_.closed(segment);
}

void ScanFolder::finish(const std::string& title, const std::vector<std::string>& warnings) {
  commit_tracks();
  if (!corrected_.empty())
    observer_.warn("corrected label tracks are kept as they are, unless --overwrite is given:" +
                   indented_list(corrected_, 5));
  commit(tables_);
  File page(folder_ / "report.html");
  page.write(report_.html(title, warnings));
  commit(page);
}

}  // namespace soundmark
