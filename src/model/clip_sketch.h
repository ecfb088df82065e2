#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace soundmark {

/// Remembers clips by the start of their content's hash. Of very many it keeps those with the lowest hashes, which is
/// a fair sample, so that a model can tell when it is tested on its own training data.
class ClipSketch {
 public:
  ClipSketch() = default;
  explicit ClipSketch(std::vector<std::string> hashes);

  void add(const ClipSketch& other);
  bool contains(std::string_view hash) const;

  std::string text() const;
  static ClipSketch from_text(const std::string& text);

 private:
  std::vector<std::string> marks_;  ///< Sorted.
};

}  // namespace soundmark
