#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// Numbers the names that it is given, and takes those with one `name_key` for the same.
class Names {
 public:
  Names() = default;
  explicit Names(std::span<const std::string> names);

  Index size() const { return std::ssize(by_key_); }
  Index add(std::string_view name);

  /// -1 for a name that was not added.
  Index find(std::string_view name) const;

  /// For each number, its commonest spelling.
  std::vector<std::string> spellings() const;

  /// "'Park' and 'park'" for each number that had more than one spelling.
  std::vector<std::string> variants() const;

 private:
  struct Spelling {
    Index number;
    Index uses;
  };
  std::unordered_map<std::string, Spelling> by_spelling_;
  std::unordered_map<std::string, Index> by_key_;
};

}  // namespace soundmark
