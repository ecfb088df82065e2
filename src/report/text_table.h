#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace soundmark {

using Cells = std::vector<std::string>;

/// `text` with its control characters spelled out, so that a file's name cannot steer a terminal.
std::string printable(std::string_view text, bool keep_lines = false);

/// Aligned columns: the first `text_columns` to the left, and the others to the right.
std::string text_table(const std::vector<Cells>& rows, size_t text_columns = 1);

/// Lines of CSV for Excel, from the keys and from the values of an object. The header has a byte-order mark. In a row,
/// an object of numbers takes a cell for each.
std::string csv_header(const Json& row);
std::string csv_row(const Json& row);

/// "81.3%".
std::string percent(double fraction);

}  // namespace soundmark
