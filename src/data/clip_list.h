#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/table.h"

namespace soundmark {

/// Header names that the user chose. An empty one is found among the usual names, and "none" is not looked for.
struct ColumnNames {
  std::string file;
  std::string label;
  std::string group;
  std::string device;
  std::string fold;
  std::string start;
  std::string end;
};

/// A part of a recording, counted from its start.
struct Stretch {
  double start_s = 0;
  double end_s = 0;

  auto operator<=>(const Stretch&) const = default;
};

/// From seconds, with a decimal point or comma, or from minutes:seconds or hours:minutes:seconds.
std::optional<double> parse_seconds(std::string_view text);

/// Throws InputError, with the cause alone, unless both are times and the end is not before the start.
Stretch parse_stretch(std::string_view start, std::string_view end);

/// A table that names an audio file on each row. Without a header, its columns are file, label and location.
struct ClipList {
  /// Throws InputError if the columns are missing or ambiguous, or a row does not fit them.
  ClipList(Path list_path, const ColumnNames& names);

  /// "meta.csv line 41".
  std::string place(const TableRow& row) const;

  /// The row's file, with forward slashes and without a leading "./".
  std::string name(const TableRow& row) const;

  /// Nothing for a row that is about all of its file. Throws InputError with the cause alone.
  std::optional<Stretch> stretch(const TableRow& row) const;

  /// The folder that the names are relative to: the list's own, or else audio/ in it, or the same one level up.
  Path audio_root() const;

  Path path;
  std::vector<std::string> header;
  std::vector<TableRow> rows;
  Index file = -1;  ///< Column numbers, or -1.
  Index label = -1;
  Index group = -1;
  Index device = -1;
  Index fold = -1;
  Index start = -1;  ///< With one of the next two, or not at all.
  Index end = -1;
  Index duration = -1;
  Index unread_start = -1;  ///< One that sounds like a start, in a table without stretches.
};

}  // namespace soundmark
