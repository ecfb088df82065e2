#include "data/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace soundmark {
namespace {

const utf8proc_uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(as_bytes(text), std::ssize(text), &result, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size < 0) throw InputError("the name '{}' is not UTF-8; rename it", text);
  return {result, result + size};
}

}  // namespace

std::string read_text(const Path& path, Index most_bytes) {
  std::string text = read_file(path, most_bytes);
  if (text.starts_with("PK\3\4") || text.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("{} is a workbook or an archive, and not text; save its sheet as \"CSV UTF-8\"", path);
  }
  utf8proc_int32_t code = 0;
  for (Index at = 0; at < std::ssize(text);) {
    const Index size = utf8proc_iterate(as_bytes(text) + at, std::ssize(text) - at, &code);
    if (size < 0 || code == 0) {
      throw InputError("{} line {}: this is not UTF-8 text; save it as UTF-8 (in Excel, as \"CSV UTF-8\")", path,
                       std::count(text.begin(), text.begin() + at, '\n') + 1);
    }
    at += size;
  }
  while (text.starts_with("\ufeff")) text.erase(0, 3);
  return text;
}

std::string composed(std::string_view text) { return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE); }

std::string without_accents(std::string_view text) { return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK); }

std::string name_key(std::string_view text) {
  const std::string folded = mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  std::string key;
  for (const char c : trim(folded)) {
    const bool gap = c == ' ' || c == '_' || c == '-';
    if (!gap || !key.ends_with('_')) key += gap ? '_' : c;
  }
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

}  // namespace soundmark
