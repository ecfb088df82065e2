#include "data/label_tracks.h"

#include <algorithm>
#include <map>
#include <set>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/text.h"
#include "data/collector.h"
#include "data/unicode.h"

namespace soundmark {
namespace {

constexpr Index most_track_bytes = Index{1} << 28;

Index column_named(const TableRow& header, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(header.cells, name_key(name), name_key);
    if (found != header.cells.end()) return found - header.cells.begin();
  }
  return -1;
}

/// Audacity writes no quotes, so a label may hold any.
std::vector<TableRow> tabbed_rows(std::string_view text) {
  std::string lines(text);
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  std::vector<TableRow> rows;
  Index number = 0;
  for (const std::string_view line : split(lines, '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    rows.push_back({number});
    for (const std::string_view cell : split(trim(line), '\t')) rows.back().cells.emplace_back(trim(cell));
  }
  return rows;
}

/// A spreadsheet puts quotes around a cell, and doubles those in it.
std::string label_in(std::string_view cell) {
  if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return std::string(unguarded(cell));
  std::string label;
  for (size_t i = 1; i + 1 < cell.size(); i += cell[i] == '"' && cell[i + 1] == '"' ? 2 : 1) label += cell[i];
  return std::string(unguarded(trim(label)));
}

Stretch stretch_in(const TableRow& row, Index start, Index end) {
  return concerning(fmt::format("line {}", row.line), [&] { return parse_stretch(row.cell(start), row.cell(end)); });
}

std::vector<TrackRow> audacity_rows(const std::vector<TableRow>& rows) {
  std::vector<TrackRow> track;
  for (const TableRow& row : rows) {
    // A backslash starts the frequency range of the label above.
    if (row.cell(0) != "\\") track.push_back({row.line, stretch_in(row, 0, 1), label_in(row.cell(2))});
  }
  return track;
}

std::vector<TrackRow> raven_rows(std::span<const TableRow> rows) {
  const TableRow& header = rows[0];
  const Index start = column_named(header, {"Begin Time (s)"});
  const Index end = column_named(header, {"End Time (s)"});
  const Index offset = column_named(header, {"File Offset (s)"});
  const Index file = column_named(header, {"Begin File", "Begin Path"});
  const Index selection = column_named(header, {"Selection"});
  const Index label = column_named(header, {"Annotation", "Label", "Scene", "Scene label", "Class", "Category"});
  if (label < 0) throw InputError("line {}: no column holds labels; name one Annotation", header.line);
  std::vector<TrackRow> track;
  std::set<std::pair<std::string_view, Stretch>> seen;
  for (const TableRow& row : rows.subspan(1)) {
    if (row.cells == header.cells) continue;
    Stretch stretch = stretch_in(row, start, end);
    // A selection has a row for each view.
    if (selection >= 0 && !seen.emplace(row.cell(selection), stretch).second) continue;
    const std::string path = label_in(row.cell(file));
    const std::string name = path.substr(path.find_last_of("/\\") + 1);
    // In a table over several files, times run on from one file to the next.
    if (offset >= 0) {
      const double start_s = stretch_in(row, offset, offset).start_s;
      if (start_s != stretch.start_s) stretch = {start_s, start_s + stretch.end_s - stretch.start_s};
    } else if (!track.empty() && name != track[0].file) {
      throw InputError("line {}: a table over several files needs the column 'File Offset (s)'", row.line);
    }
    track.push_back({row.line, stretch, label_in(row.cell(label)), name});
  }
  return track;
}

/// Judged by its first bytes, since other text files may be large or in any encoding.
bool looks_like_track(const Path& path) {
  const InputFile file(path);
  std::string start(std::min<Index>(file.size(), 4096), '\0');
  file.read(0, start.data(), std::ssize(start));
  // Without these, UTF-16 is recognised too, and can be refused by name.
  std::erase_if(start, [](char c) { return c == 0 || (c & 0x80) != 0; });
  const std::vector<TableRow> rows = tabbed_rows(start);
  if (rows.empty()) return false;
  const bool lists_audio =
      std::ranges::any_of(rows[0].cells, [](const std::string& cell) { return has_audio_extension(cell); });
  return column_named(rows[0], {"Begin Time (s)"}) >= 0 ||
         (parse_seconds(rows[0].cell(0)) && parse_seconds(rows[0].cell(1)) && !lists_audio);
}

/// Finds the recording that a name means.
class Recordings {
 public:
  explicit Recordings(const Path& folder) : folder_(folder) {
    for (const Path& file : find_audio(folder.empty() ? "." : folder)) {
      const Path name = file.lexically_relative(folder.empty() ? "." : folder);
      by_name_.emplace(name.filename(), name);
      by_name_.emplace(name.stem(), name);
    }
  }

  /// `track` is relative to the folder of tracks. Endings are taken off its name until a recording has the rest.
  Path find(const Path& track) const {
    Path name = track.filename();
    while (!by_name_.contains(name) && name.has_extension()) name = name.stem();
    const auto [first, last] = by_name_.equal_range(name);
    std::vector<Path> all;
    std::vector<Path> nearest;
    for (auto entry = first; entry != last; ++entry) {
      all.push_back(entry->second);
      const std::string folder = "/" + entry->second.parent_path().native();
      if (folder.ends_with("/" + track.parent_path().native())) nearest.push_back(entry->second);
    }
    if (nearest.empty()) nearest = all;
    if (nearest.size() == 1) return nearest[0];
    if (nearest.empty()) {
      throw InputError(
          "no recording in '{}' is named like {}; name a track after its recording, and give their folder with --audio",
          folder_, track.filename());
    }
    throw InputError("it could belong to {} or to {}; name it after one, with that one's ending", nearest[0],
                     nearest[1]);
  }

 private:
  Path folder_;
  std::multimap<Path, Path> by_name_;
};

}  // namespace

std::optional<std::vector<TrackRow>> parse_label_track(std::string_view text) {
  const std::vector<TableRow> rows = tabbed_rows(text);
  if (rows.empty()) return std::nullopt;
  if (column_named(rows[0], {"Begin Time (s)"}) >= 0) return raven_rows(rows);
  return parse_seconds(rows[0].cell(0)) ? std::optional(audacity_rows(rows)) : std::nullopt;
}

std::optional<Dataset> load_label_tracks(const Path& data, const Path& audio, Observer& observer) {
  const bool is_folder = is_directory(data);
  const Path folder = is_folder ? data : data.parent_path();
  std::vector<Path> tracks = {data};
  if (is_folder) tracks = find_files(data, [](const Path& file) { return lower(file.extension().native()) == ".txt"; });
  std::erase_if(tracks, std::not_fn(looks_like_track));
  if (tracks.empty()) return std::nullopt;

  const Path root = audio.empty() ? folder : audio;
  const Recordings recordings(root);
  Collector collector(data, root);
  std::map<std::string, Path> track_of;
  for (const Path& track : tracks) {
    const Path name = is_folder ? track.lexically_relative(folder) : track.filename();
    const std::string text = read_text(track, most_track_bytes);
    try {
      for (const TrackRow& row : parse_label_track(text).value_or(std::vector<TrackRow>())) {
        const std::string recording = recordings.find(row.file.empty() ? name : name.parent_path() / row.file);
        if (const Path& first = track_of.try_emplace(recording, name).first->second; first != name) {
          throw InputError("{} labels {} too, and only one of them can be the corrected one; give DATA that holds one",
                           first, recording);
        }
        collector.add(
            {fmt::format("{} line {}", name, row.line), {.name = recording, .stretch = row.stretch}, row.label});
      }
    } catch (const InputError& error) {
      collector.refuse(name.native(), error.what());
    }
  }
  return std::move(collector).finish(false, observer);
}

}  // namespace soundmark
