// Tables in which some system answers for the clips of a data set.

#pragma once

#include <deque>
#include <unordered_map>

#include "data/dataset.h"

namespace soundmark {

ClipList read_answer_table(const Path& path);

/// Finds clips by their title, or by a path that ends like only one of them.
class ClipFinder {
 public:
  explicit ClipFinder(const Dataset& dataset);

  /// -1 if there is no such clip, or more than one.
  Index find(std::string_view name) const;

 private:
  std::deque<std::string> titles_;
  std::unordered_map<std::string_view, Index> by_name_;
  std::unordered_map<std::string_view, Index> by_file_;
};

/// For each label, the column that is named after it or -1. Empty if the table has none.
std::vector<Index> label_columns(const ClipList& list, const std::vector<std::string>& labels);

}  // namespace soundmark
