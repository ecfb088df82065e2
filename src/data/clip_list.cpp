#include "data/clip_list.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "audio/audio_files.h"
#include "base/error.h"
#include "base/text.h"
#include "data/unicode.h"

namespace soundmark {
namespace {

constexpr Index most_title_rows = 50;

struct Role {
  std::string_view flag;
  std::string ColumnNames::* chosen;
  Index ClipList::* column;
  std::vector<std::string_view> usual;
};

const std::vector<Role>& roles() {
  static const std::vector<Role> all = {
      {"--file-column", &ColumnNames::file, &ClipList::file, {"filename", "file", "path", "filepath"}},
      {"--label-column", &ColumnNames::label, &ClipList::label, {"scenelabel", "scene", "label", "category", "class"}},
      {"--group-column", &ColumnNames::group, &ClipList::group, {"identifier", "location", "group", "srcfile"}},
      {"--device-column", &ColumnNames::device, &ClipList::device, {"sourcelabel", "device"}},
      {"--fold-column", &ColumnNames::fold, &ClipList::fold, {"fold"}},
      {"--start-column", &ColumnNames::start, &ClipList::start, {"starts", "start", "onset", "begin"}},
      {"--end-column", &ColumnNames::end, &ClipList::end, {"ends", "end", "offset"}}};
  return all;
}

std::string header_key(std::string_view text) {
  std::string key = name_key(text);
  std::erase_if(key, [](char c) { return c == '_' || c == '#'; });
  return key;
}

std::vector<Index> columns_for(const Role& role, const ColumnNames& names, const std::vector<std::string>& cells) {
  const std::string& chosen = names.*role.chosen;
  std::vector<Index> columns;
  for (Index i = 0; i < std::ssize(cells) && chosen != "none"; ++i) {
    const std::string key = header_key(cells[i]);
    if (chosen.empty() ? std::ranges::count(role.usual, key) > 0 : key == header_key(chosen)) columns.push_back(i);
  }
  return columns;
}

/// The header, or else the first row that names an audio file. Rows above it are titles.
auto find_start(const std::vector<TableRow>& rows, const ColumnNames& names) {
  const auto end = rows.begin() + std::min(most_title_rows, std::ssize(rows));
  const auto data = std::find_if(rows.begin(), end, [](const TableRow& row) {
    return row.cells.size() < 100 &&
           std::ranges::any_of(row.cells, [](const std::string& cell) { return has_audio_extension(cell); });
  });
  for (auto row = data; row != rows.begin();) {
    if (!columns_for(roles()[0], names, (--row)->cells).empty()) return std::pair(row, true);
  }
  return std::pair(data == end ? rows.end() : data, false);
}

void find_columns(ClipList& list, const ColumnNames& names) {
  for (const Role& role : roles()) {
    const std::vector<Index> columns = columns_for(role, names, list.header);
    const std::string& chosen = names.*role.chosen;
    if (columns.size() > 1) {
      throw InputError("{} has the columns '{}' and '{}', which could mean the same; choose one with {}", list.path,
                       list.header[columns[0]], list.header[columns[1]], role.flag);
    }
    if (columns.empty() && !chosen.empty() && chosen != "none") {
      throw InputError("{} has no column '{}'; {}", list.path, chosen, suggest(chosen, list.header));
    }
    if (!columns.empty()) list.*role.column = columns[0];
  }
}

/// A header's key without a unit in brackets, if that is the second or a form such as h:mm:ss.
std::string time_key(std::string_view text) {
  std::string key = header_key(text);
  const size_t bracket = key.find_first_of("([");
  if (bracket == std::string::npos) return key;
  const std::string unit = key.substr(bracket + 1, key.size() - bracket - 2);
  return unit == "s" || unit.starts_with("sec") || unit.ends_with(":ss") ? key.substr(0, bracket) : key;
}

/// Whether at least half of its filled cells do. The others are then refused with their lines.
bool holds_times(const ClipList& list, Index column) {
  Index filled = 0;
  Index times = 0;
  for (const TableRow& row : list.rows) {
    filled += row.cell(column).empty() ? 0 : 1;
    times += parse_seconds(row.cell(column)) ? 1 : 0;
  }
  return times > 0 && 2 * times >= filled;
}

/// These names often mean the clock's time or something else, so they count only over times.
void find_stretch_columns(ClipList& list, const ColumnNames& names) {
  const auto timed = [&](std::initializer_list<std::string_view> keys) -> Index {
    for (Index i = 0; i < std::ssize(list.header); ++i) {
      if (std::ranges::count(keys, time_key(list.header[i])) > 0 && holds_times(list, i)) return i;
    }
    return -1;
  };
  if (names.start == "none" || names.end == "none") {
    list.start = list.end = -1;
    return;
  }
  if (list.start < 0) list.start = timed({"start", "starttime", "startsec", "begin", "begintime", "onset", "from"});
  if (list.end < 0) list.end = timed({"end", "endtime", "endsec", "stop", "stoptime", "offset", "to"});
  if (list.end < 0) list.duration = timed({"duration", "durations", "length"});
  if (list.start >= 0 && std::max(list.end, list.duration) >= 0) return;

  list.unread_start = list.start;
  list.start = list.end = list.duration = -1;
  for (Index i = 0; i < std::ssize(list.header); ++i) {
    const std::string key = header_key(list.header[i]);
    if (key.starts_with("start") || key.starts_with("begin") || key.starts_with("onset")) list.unread_start = i;
  }
}

/// Drops repeats of the header, which joined files have, and refuses rows that reach past it.
void check_rows(ClipList& list) {
  std::erase_if(list.rows, [&](const TableRow& row) { return row.cells == list.header; });
  std::vector<std::string> problems;
  for (const TableRow& row : list.rows) {
    if (!list.header.empty() && row.cells.size() > list.header.size()) {
      problems.push_back(fmt::format("{}: {} values under {} columns; put quotes around text that holds the separator",
                                     list.place(row), row.cells.size(), list.header.size()));
    } else if (row.cell(list.file).empty()) {
      problems.push_back(list.place(row) + ": no file is named");
    }
  }
  if (!problems.empty()) throw InputError("{} cannot be used:{}", list.path, indented_list(problems));
  if (list.rows.empty()) throw InputError("{} lists no files", list.path);
}

}  // namespace

std::optional<double> parse_seconds(std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), ':');
  double seconds = 0;
  for (const std::string_view part : parts) {
    const std::optional<double> number = parse_decimal(part);
    if (!number || *number < 0 || parts.size() > 3) return std::nullopt;
    seconds = 60 * seconds + *number;
  }
  return seconds < 1e9 ? std::optional(seconds) : std::nullopt;
}

Stretch parse_stretch(std::string_view start, std::string_view end) {
  const std::optional<double> start_s = parse_seconds(start);
  const std::optional<double> end_s = parse_seconds(end);
  if (!start_s || !end_s) {
    throw InputError("'{:.40}' is not a time in seconds from the recording's start", start_s ? end : start);
  }
  if (*end_s < *start_s) throw InputError("it ends at {} s, before its start at {} s", *end_s, *start_s);
  return {*start_s, *end_s};
}

ClipList::ClipList(Path list_path, const ColumnNames& names) : path(std::move(list_path)), rows(read_table(path)) {
  if (rows.empty()) throw InputError("{} is empty", path);
  const auto [top, has_header] = find_start(rows, names);
  if (has_header) {
    header = top->cells;
    find_columns(*this, names);
  } else if (top == rows.end() || (top != rows.begin() && top[-1].cells.size() > 1) ||
             !has_audio_extension(top->cells[0])) {
    const TableRow& shown = top == rows.end() || top == rows.begin() ? rows[0] : top[-1];
    throw InputError(
        "{}: none of '{:.200}' is a column of audio files; name it filename, or choose it with --file-column",
        place(shown), fmt::format("{}", fmt::join(shown.cells, "', '")));
  } else {
    file = 0;
    label = top->cells.size() > 1 ? 1 : -1;
    group = top->cells.size() == 3 && names.group != "none" ? 2 : -1;
  }
  rows.erase(rows.begin(), top + (has_header ? 1 : 0));
  check_rows(*this);
  find_stretch_columns(*this, names);
}

std::string ClipList::place(const TableRow& row) const { return fmt::format("{} line {}", path.filename(), row.line); }

std::string ClipList::name(const TableRow& row) const {
  std::string text(row.cell(file));
  std::ranges::replace(text, '\\', '/');
  const bool plain = text.find("./") == std::string::npos && text.find("//") == std::string::npos;
  return plain ? text : Path(text).lexically_normal().string();
}

std::optional<Stretch> ClipList::stretch(const TableRow& row) const {
  if (row.cell(start).empty() && row.cell(end).empty()) return std::nullopt;
  if (duration < 0) return parse_stretch(row.cell(start), row.cell(end));
  const double start_s = parse_stretch(row.cell(start), row.cell(start)).start_s;
  return Stretch{start_s, std::round(1e6 * (start_s + parse_stretch("0", row.cell(duration)).end_s)) / 1e6};
}

Path ClipList::audio_root() const {
  Path folder = path.parent_path();
  const Path above = (folder / "..").lexically_normal();
  for (const Path& root : {folder, folder / "audio", above, above / "audio"}) {
    std::error_code ignored;
    const auto is_there = [&](const TableRow& row) { return exists(root / name(row), ignored); };
    if (std::ranges::any_of(rows | std::views::take(50), is_there)) return root;
  }
  return folder;
}

}  // namespace soundmark
