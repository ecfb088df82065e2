#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace soundmark {

/// `text` without the white space around it, no-break spaces included.
std::string_view trim(std::string_view text);

/// `text` with its ASCII letters in lower case.
std::string lower(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);

/// The finite number that is the whole of `text`.
std::optional<double> parse_number(std::string_view text);

/// The same with a decimal point or a decimal comma, for numbers that have no mark between thousands.
std::optional<double> parse_decimal(std::string_view text);

/// "did you mean 'x'?" if one of `choices` is close to `word`, or else the choices.
std::string suggest(std::string_view word, std::span<const std::string> choices);

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

/// The first `most` of `lines`, each indented on a line of its own, and how many are left out.
std::string indented_list(std::span<const std::string> lines, size_t most = 20);

/// "1 clip", "2,500 clips". Nouns that end in s take "es".
std::string counted(int64_t count, std::string_view noun);

/// "6,910,167".
std::string with_commas(int64_t number);

/// "27.6 MB".
std::string size_text(int64_t bytes);

/// "45 s", "12 min 5 s", "3 h 20 min".
std::string duration_text(double seconds);

}  // namespace soundmark
