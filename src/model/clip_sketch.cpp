#include "model/clip_sketch.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace soundmark {
namespace {

constexpr size_t mark_digits = 12;
constexpr size_t most_marks = 1024;

}  // namespace

ClipSketch::ClipSketch(std::vector<std::string> hashes) : marks_(std::move(hashes)) {
  for (std::string& mark : marks_) mark.resize(mark_digits);
  std::ranges::sort(marks_);
  marks_.erase(std::ranges::unique(marks_).begin(), marks_.end());
  marks_.resize(std::min(marks_.size(), most_marks));
}

void ClipSketch::add(const ClipSketch& other) {
  marks_.insert(marks_.end(), other.marks_.begin(), other.marks_.end());
  *this = ClipSketch(marks_);
}

bool ClipSketch::contains(std::string_view hash) const {
  return std::ranges::binary_search(marks_, hash.substr(0, mark_digits));
}

std::string ClipSketch::text() const { return fmt::format("{}", fmt::join(marks_, "")); }

ClipSketch ClipSketch::from_text(const std::string& text) {
  std::vector<std::string> marks;
  for (size_t at = 0; at < text.size(); at += mark_digits) marks.push_back(text.substr(at, mark_digits));
  return ClipSketch(std::move(marks));
}

}  // namespace soundmark
