#include "data/names.h"

#include <fmt/ranges.h>

#include <set>

#include "data/unicode.h"

namespace soundmark {

Names::Names(std::span<const std::string> names) {
  for (const std::string& name : names) add(name);
}

Index Names::add(std::string_view name) {
  auto found = by_spelling_.find(std::string(name));
  if (found == by_spelling_.end()) {
    const Index number = by_key_.try_emplace(name_key(name), std::ssize(by_key_)).first->second;
    found = by_spelling_.emplace(name, Spelling{number, 0}).first;
  }
  ++found->second.uses;
  return found->second.number;
}

Index Names::find(std::string_view name) const {
  const auto found = by_key_.find(name_key(name));
  return found == by_key_.end() ? -1 : found->second;
}

std::vector<std::string> Names::spellings() const {
  std::vector<std::pair<Index, std::string>> best(by_key_.size());
  for (const auto& [text, spelling] : by_spelling_) {
    best[spelling.number] = std::max(best[spelling.number], {spelling.uses, text});
  }
  std::vector<std::string> names;
  names.reserve(best.size());
  for (const auto& [uses, text] : best) names.push_back(composed(text));
  return names;
}

std::vector<std::string> Names::variants() const {
  std::vector<std::set<std::string>> all(by_key_.size());
  for (const auto& [text, spelling] : by_spelling_) all[spelling.number].insert(composed(text));
  std::vector<std::string> lines;
  for (const auto& texts : all) {
    if (texts.size() > 1) lines.push_back(fmt::format("'{}'", fmt::join(texts, "' and '")));
  }
  return lines;
}

}  // namespace soundmark
