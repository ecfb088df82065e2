#include "runtime/classifier.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "kernels/elementwise.h"
#include "kernels/layout.h"

namespace soundmark {
namespace {

/// As many of a window's segments as keep the largest layer within a few megabytes.
Index batch_size(const Model& model) {
  Index largest = 1;
  for (const Node& node : model.graph.nodes()) largest = std::max(largest, node.shape.size());
  return std::clamp<Index>((Index{1} << 21) / largest, 1, model.front_end.segments_per_window());
}

}  // namespace

Index Scores::best() const { return std::ranges::max_element(probabilities) - probabilities.begin(); }

std::vector<double> softmax(std::span<const float> logits) {
  const float top = std::ranges::max(logits);
  std::vector<double> shares(logits.size());
  std::ranges::transform(logits, shares.begin(), [top](float logit) { return std::exp(logit - top); });
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

/// Borrows one of the classifier's spare buffers.
class Classifier::Lease {
 public:
  explicit Lease(const Classifier& owner) : owner_(owner) {
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.spare_.empty()) return;
    buffer_ = std::move(owner_.spare_.back());
    owner_.spare_.pop_back();
  }
  ~Lease() {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.spare_.push_back(std::move(buffer_));
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Buffer& buffer() { return buffer_; }

 private:
  const Classifier& owner_;
  Buffer buffer_;
};

Classifier::Classifier(const Model& model, ThreadPool& threads)
    : front_end_(model.front_end),
      segmenter_(model),
      segments_(segmenter_.count()),
      labels_(model.labels),
      plan_(freeze(model.graph, model.tensors), batch_size(model), threads),
      threads_(threads) {}

void Classifier::score_segments(const float* features, Index first, Index count, Buffer& memory, float* logits) const {
  const Plan::Run run = plan_.start(memory.grow(plan_.memory_size()), count);
  segmenter_.cut(features, first, Plan::input(run));
  plan_.execute(run);
  kernels::copy(plan_.logits(run), kernels::Image::packed(logits, count, 1, 1, std::ssize(labels_)));
}

Scores Classifier::pool_segments(const float* logits) const {
  const Index classes = std::ssize(labels_);
  Scores scores{std::vector<double>(classes), std::vector<Index>(classes)};
  for (Index segment = 0; segment < segments_; ++segment, logits += classes) {
    const Scores own{softmax({logits, labels_.size()})};
    if (std::isnan(own.probabilities[0])) throw InputError("the model's output is not finite");
    for (Index c = 0; c < classes; ++c)
      scores.probabilities[c] += own.probabilities[c] / static_cast<double>(segments_);
    ++scores.segment_votes[own.best()];
  }
  // In a vote, the mean counts as one more voter. It settles ties, and keeps probabilities above zero.
  for (Index c = 0; c < classes && front_end().vote; ++c) {
    scores.probabilities[c] =
        (scores.probabilities[c] + static_cast<double>(scores.segment_votes[c])) / static_cast<double>(segments_ + 1);
  }
  return scores;
}

Scores Classifier::score_window(std::span<const float> window) const {
  const Index classes = std::ssize(labels_);
  if (kernels::peak(window) == 0) {
    return {std::vector(classes, 1 / static_cast<double>(classes)), std::vector<Index>(classes), true};
  }
  Lease results(*this);
  float* features = results.buffer().grow(segmenter_.layout().size() + segments_ * classes);
  float* logits = features + segmenter_.layout().size();
  front_end_.compute(window, features, Lease(*this).buffer());
  const Index chunk = std::min(plan_.batch(), ceil_div(segments_, threads_.idle()));
  threads_.for_each(ceil_div(segments_, chunk), [&](Index i) {
    const Index first = i * chunk;
    score_segments(features, first, std::min(chunk, segments_ - first), Lease(*this).buffer(),
                   logits + first * classes);
  });
  return pool_segments(logits);
}

Scores Classifier::score(Index samples, const Source& source) const {
  const Index length = front_end().window_samples();
  const std::vector<Index> starts = cover(samples, length);
  Scores total;
  Index heard = 0;
  // The source is read in order, for as many windows at a time as keep the idle threads busy.
  const Index group = threads_.idle() == 1 ? 1 : std::max(threads_.idle(), (Index{1} << 21) / length);
  for (Index first = 0; first < std::ssize(starts); first += group) {
    const Index count = std::min(group, std::ssize(starts) - first);
    const std::span<const float> audio = source(starts[first], starts[first + count - 1] + length - starts[first]);
    std::vector<Scores> windows(count);
    threads_.for_each(
        count, [&](Index i) { windows[i] = score_window(audio.subspan(starts[first + i] - starts[first], length)); });
    for (const Scores& window : windows) {
      if (heard == 0) total = window;
      if (window.silent || ++heard == 1) continue;
      for (size_t c = 0; c < labels_.size(); ++c) {
        total.probabilities[c] += (window.probabilities[c] - total.probabilities[c]) / static_cast<double>(heard);
        total.segment_votes[c] += window.segment_votes[c];
      }
    }
  }
  total.repeated = samples < length - length / 200;
  return total;
}

}  // namespace soundmark
