#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace soundmark {

constexpr Index most_table_bytes = Index{1} << 30;

struct TableRow {
  Index line = 0;
  std::vector<std::string> cells;  ///< Trimmed, and without empty ones at the end.

  /// Empty for a column that is negative or past the end.
  std::string_view cell(Index column) const {
    return column >= 0 && column < std::ssize(cells) ? std::string_view(cells[column]) : std::string_view();
  }
};

/// The rows of a UTF-8 file of values between tabs, semicolons or commas, with or without quotes. Empty rows are left
/// out. Throws InputError with the line.
std::vector<TableRow> read_table(const Path& path);
std::vector<TableRow> parse_table(std::string_view text);

/// Text that a spreadsheet would run as a formula gets an apostrophe in front, which reading takes off again.
std::string guarded(const std::string& cell);

/// One line of such a file, with its cells guarded.
std::string table_line(std::span<const std::string> cells, char separator);

}  // namespace soundmark
