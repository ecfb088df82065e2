#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace soundmark {

/// The content of a UTF-8 file, without a byte-order mark. Throws InputError, with the line, for other encodings.
std::string read_text(const Path& path, Index most_bytes);

/// `text` with accents composed, as Windows and Linux store them. Throws InputError unless it is UTF-8.
std::string composed(std::string_view text);

std::string without_accents(std::string_view text);

/// What is left of a name when letter case, invisible marks, a full stop and the kind of gap between words are set
/// aside. "City center" and "city_center" have the same key.
std::string name_key(std::string_view text);

}  // namespace soundmark
