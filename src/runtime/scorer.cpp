#include "runtime/scorer.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "kernels/elementwise.h"

namespace soundmark {

Scorer::Member::Member(const Ensemble& ensemble, const Model& model, ThreadPool& threads)
    : network(model, threads), places(ensemble.places(model)), temperature(model.calibration.temperature) {}

Scorer::Scorer(const Ensemble& ensemble, ThreadPool& threads)
    : labels_(ensemble.labels()), threshold_(ensemble.threshold()), threads_(threads) {
  for (const Model& model : ensemble.members()) members_.emplace_back(ensemble, model, threads);
}

std::string_view Scorer::answer(const Scores& scores) const {
  return scores.silent ? std::string_view(silence_label) : labels_[scores.best()];
}

// The first segment's row gathers the result.
void Scorer::add_member(const Member& member, std::span<float> logits, Scores& scores) const {
  const Index classes = member.network.outputs();
  const auto segments = static_cast<float>(logits.size()) / static_cast<float>(classes);
  // In a vote, the mean counts as one more voter. It settles ties, and keeps probabilities above zero.
  const float vote = member.network.front_end().vote ? 1 / (segments + 1) : 0;
  const float share = vote > 0 ? vote / segments : 1 / segments;
  const bool pools_logits = member.network.front_end().pools_logits();
  const std::span<float> pooled = logits.first(classes);
  for (Index first = 0; first < std::ssize(logits); first += classes) {
    const std::span<float> own = logits.subspan(first, classes);
    if (!pools_logits) softmax(own);
    const Index best = std::ranges::max_element(own) - own.begin();
    for (Index c = 0; c < classes; ++c) pooled[c] = (first > 0 ? pooled[c] : 0) + share * own[c];
    pooled[best] += vote;
    ++scores.segment_votes[member.places[best]];
  }
  if (pools_logits) softmax(pooled);
  if (std::isnan(pooled[0])) throw InputError("the model's output is not finite");
  temper(pooled, member.temperature);
  for (Index c = 0; c < classes; ++c) {
    scores.probabilities[member.places[c]] += pooled[c] / static_cast<double>(members_.size());
  }
}

void Scorer::score_window(std::span<const float> window, Scores& scores) const {
  scores.silent = kernels::peak(window) == 0;
  scores.probabilities.assign(labels_.size(), scores.silent ? 1 / static_cast<double>(labels_.size()) : 0);
  scores.segment_votes.assign(labels_.size(), 0);
  scores.uncertain = false;
  if (scores.silent) return;
  for (const Member& member : members_) {
    const auto add = [&](std::span<float> logits) { add_member(member, logits, scores); };
    member.network.run(window, std::cref(add));
  }
  scores.uncertain = scores.probabilities[scores.best()] < threshold_;
}

Scores Scorer::score(Index samples, const SampleSource& source) const {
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
        count, [&](Index i) { score_window(audio.subspan(starts[first + i] - starts[first], length), windows[i]); });
    for (const Scores& window : windows) {
      if (heard == 0) total = window;
      if (window.silent || ++heard == 1) continue;
      for (size_t c = 0; c < labels_.size(); ++c) {
        total.probabilities[c] += (window.probabilities[c] - total.probabilities[c]) / static_cast<double>(heard);
        total.segment_votes[c] += window.segment_votes[c];
      }
    }
  }
  total.repeated = is_short(samples, length);
  total.uncertain = !total.silent && total.probabilities[total.best()] < threshold_;
  return total;
}

}  // namespace soundmark
