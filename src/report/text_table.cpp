#include "report/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "data/table.h"

namespace soundmark {

std::string printable(std::string_view text, bool keep_lines) {
  std::string result;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    const bool control = (code < 0x20 || code == 0x7f) && (!keep_lines || c != '\n');
    result += control ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return result;
}

std::string text_table(const std::vector<Cells>& rows, size_t text_columns) {
  std::vector<size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const Cells& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += fmt::format(fmt::runtime(i < text_columns ? "{:<{}}  " : "{:>{}}  "), printable(row[i]), widths[i]);
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string csv_header(const Json& row) {
  Cells cells;
  for (const auto& entry : row.items()) cells.push_back(entry.key());
  return "\ufeff" + table_line(cells, ',');
}

std::string csv_row(const Json& row) {
  Cells cells;
  for (const Json& value : row) {
    if (value.is_string()) {
      cells.push_back(value);
    } else if (value.is_object()) {
      for (const Json& part : value) cells.push_back(part.dump());
    } else {
      cells.push_back(value.is_null() ? "" : value.dump());
    }
  }
  return table_line(cells, ',');
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

}  // namespace soundmark
