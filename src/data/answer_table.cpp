#include "data/answer_table.h"

#include <algorithm>

#include "base/text.h"
#include "data/names.h"

namespace soundmark {

ClipList read_answer_table(const Path& path) {
  return {path, {.group = "none", .device = "none", .fold = "none", .start = "none", .end = "none"}};
}

ClipFinder::ClipFinder(const Dataset& dataset) {
  for (const Index clip : dataset.all()) {
    const std::string& name = titles_.emplace_back(dataset.clips[clip].title());
    by_name_[name] = clip;
    const auto [place, fresh] = by_file_.try_emplace(split(name, '/').back(), clip);
    if (!fresh) place->second = -1;
  }
}

Index ClipFinder::find(std::string_view name) const {
  while (!by_name_.contains(name) && name.find('/') != std::string_view::npos) name.remove_prefix(name.find('/') + 1);
  if (by_name_.contains(name)) return by_name_.at(name);
  return by_file_.contains(name) ? by_file_.at(name) : -1;
}

std::vector<Index> label_columns(const ClipList& list, const std::vector<std::string>& labels) {
  const Names known(labels);
  std::vector<Index> columns(labels.size(), -1);
  for (Index i = 0; i < std::ssize(list.header); ++i) {
    const Index label = known.find(list.header[i]);
    if (label >= 0 && i != list.file && i != list.label) columns[label] = i;
  }
  if (std::ranges::max(columns) < 0) columns.clear();
  return columns;
}

}  // namespace soundmark
