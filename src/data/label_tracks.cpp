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

bool is_raven_header(const TableRow& row) { return column_named(row, {"Begin Time (s)"}) >= 0; }

/// From Raven's header, or from the first of Audacity's rows that has a time. Empty if the rows are neither.
std::span<const TableRow> track_in(std::span<const TableRow> rows) {
  const std::span<const TableRow> top = rows.first(std::min<size_t>(rows.size(), 20));
  if (const auto header = std::ranges::find_if(top, is_raven_header); header != top.end())
    return rows.subspan(header - top.begin());
  const auto times = [](const TableRow& row) {
    return (parse_seconds(row.cell(0)) ? 1 : 0) + (parse_seconds(row.cell(1)) ? 1 : 0);
  };
  const auto names_audio = [](const TableRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) { return has_audio_extension(cell); });
  };
  // Rows of one cell are titles. A header makes it some other table.
  const auto first = std::ranges::find_if(top, [](const TableRow& row) { return row.cells.size() > 1; });
  if (first == top.end() || times(*first) == 0 || names_audio(*first) || std::ranges::count(top, 2, times) == 0)
    return {};
  return rows.subspan(first - top.begin());
}

Stretch stretch_in(const TableRow& row, Index start, Index end) {
  return concerning(fmt::format("line {}", row.line), [&] { return parse_stretch(row.cell(start), row.cell(end)); });
}

std::vector<TrackRow> audacity_rows(std::span<const TableRow> rows) {
  std::vector<TrackRow> track;
  for (const TableRow& row : rows) {
    // A backslash starts the frequency range of the label above.
    if (row.cell(0) != "\\") track.push_back({row.line, stretch_in(row, 0, 1), std::string(row.cell(2))});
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
    const std::string path(row.cell(file));
    const std::string name = path.substr(path.find_last_of("/\\") + 1);
    // In a table over several files, times run on from one file to the next.
    if (offset >= 0) {
      const double start_s = stretch_in(row, offset, offset).start_s;
      if (start_s != stretch.start_s) stretch = {start_s, start_s + stretch.end_s - stretch.start_s};
    } else if (!track.empty() && name != track[0].file) {
      throw InputError("line {}: a table over several files needs the column 'File Offset (s)'", row.line);
    }
    track.push_back({row.line, stretch, std::string(row.cell(label)), name});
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
  // A quote that closes further on would be an error here.
  std::erase(start, '"');
  return !track_in(parse_table(start)).empty();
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

std::vector<TrackRow> parse_label_track(std::string_view text) {
  const std::vector<TableRow> all = parse_table(text);
  const std::span<const TableRow> rows = track_in(all);
  if (rows.empty()) throw InputError("it starts like a label track, but is none");
  return is_raven_header(rows[0]) ? raven_rows(rows) : audacity_rows(rows);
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
      for (const TrackRow& row : parse_label_track(text)) {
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
