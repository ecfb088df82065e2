#include "data/table.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "data/unicode.h"

namespace soundmark {
namespace {

constexpr size_t most_columns = 16384;

bool starts_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos;
}

class Parser {
 public:
  Parser(std::string_view text, char separator) : text_(text), separator_(separator) {}

  /// Reads the next row that is not empty. Returns false at the end.
  bool next(TableRow& row) {
    row.cells.clear();
    while (row.cells.empty() && !text_.empty()) {
      row.line = line_;
      do {
        if (row.cells.size() == most_columns)
          throw InputError("line {}: a table may have {} columns", line_, most_columns);
        row.cells.push_back(cell());
      } while (take(separator_));
      take('\r');
      take('\n');
      ++line_;
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    }
    return !row.cells.empty();
  }

 private:
  bool take(char c) {
    const bool there = text_.starts_with(c);
    if (there) text_.remove_prefix(1);
    return there;
  }

  std::string quoted() {
    std::string value;
    const Index opened = line_;
    while (true) {
      const size_t end = text_.find('"');
      if (end == std::string_view::npos) throw InputError("line {}: a quote opens here and never closes", opened);
      value += text_.substr(0, end);
      line_ += std::ranges::count(text_.substr(0, end), '\n');
      text_.remove_prefix(end + 1);
      if (!take('"')) return value;
      value += '"';
    }
  }

  std::string cell() {
    while (take(' ')) {
    }
    std::string value = take('"') ? quoted() : std::string();
    const auto is_end = [&](char c) { return c == separator_ || c == '\r' || c == '\n'; };
    const Index length = std::ranges::find_if(text_, is_end) - text_.begin();
    value += text_.substr(0, length);
    text_.remove_prefix(length);
    const std::string_view trimmed = trim(value);
    return std::string(trimmed.substr(trimmed.starts_with('\'') && starts_formula(trimmed.substr(1)) ? 1 : 0));
  }

  std::string_view text_;
  char separator_;
  Index line_ = 1;
};

/// How many of the first rows the separator splits.
Index rows_split_by(std::string_view text, char separator) {
  Parser parser(text.substr(0, 1 << 22), separator);
  TableRow row;
  Index split_rows = 0;
  try {
    for (int i = 0; i < 100 && parser.next(row); ++i) split_rows += row.cells.size() > 1 ? 1 : 0;
  } catch (const InputError&) {
    // The real pass will report it, if this is the separator.
    return split_rows + (row.cells.size() == most_columns ? 1 : 0);
  }
  return split_rows;
}

/// The one that splits the most rows. Names hold commas more often than semicolons or tabs, so commas lose a tie.
char find_separator(std::string_view text) {
  return std::ranges::max({'\t', ';', ','}, {}, [&](char separator) { return rows_split_by(text, separator); });
}

}  // namespace

std::vector<TableRow> parse_table(std::string_view text) {
  Parser parser(text, find_separator(text));
  std::vector<TableRow> rows;
  for (TableRow row; parser.next(row);) rows.push_back(row);
  return rows;
}

std::vector<TableRow> read_table(const Path& path) {
  const std::string text = read_text(path, most_table_bytes);
  try {
    return parse_table(text);
  } catch (const InputError& error) {
    throw InputError("{} {}", path, error.what());
  }
}

std::string guarded(const std::string& cell) {
  return starts_formula(trim(cell)) && !parse_number(cell) ? '\'' + cell : cell;
}

std::string table_line(std::span<const std::string> cells, char separator) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += separator;
    const bool quoted = cell.find_first_of("\",;\t\r\n") != std::string::npos;
    if (quoted) line += '"';
    for (const char c : guarded(cell)) line.append(c == '"' ? 2 : 1, c);
    if (quoted) line += '"';
  }
  return line + '\n';
}

}  // namespace soundmark
