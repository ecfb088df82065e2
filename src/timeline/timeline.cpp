#include "timeline/timeline.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace soundmark {
namespace {

/// One window that is sure of another scene must not be enough to end this one.
constexpr float least_probability = 0.01F;

}  // namespace

Timeline::Timeline(const Scorer& scorer, const TimelineOptions& options, Index lag_steps, ScanListener& listener)
    : scorer_(scorer), options_(options), listener_(listener), smoother_(options.switch_cost, lag_steps) {}

void Timeline::push(const Source& source, Slice slice) {
  listener_.scored(source, slice);
  if (slice.ticks.empty()) return;
  if (slice.facts.heard_db < options_.silence_db) {
    assign(smoother_.finish());
    extend(source, slice, -1);
    return;
  }
  const auto weight = static_cast<float>(slice.seconds() / scorer_.front_end().window_s);
  std::vector<float> evidence;
  for (const float probability : slice.probabilities)
    evidence.push_back(weight * std::log(probability + least_probability));
  undecided_.emplace_back(&source, std::move(slice));
  assign(smoother_.push(std::move(evidence)));
}

void Timeline::finish() {
  assign(smoother_.finish());
  if (open_) ++number_;
  close();
}

void Timeline::assign(const std::vector<Index>& labels) {
  for (const Index label : labels) {
    extend(*undecided_.front().first, undecided_.front().second, label);
    undecided_.pop_front();
  }
}

void Timeline::extend(const Source& source, const Slice& slice, Index label) {
  if (open_ && (open_->source != &source || open_->label != label)) close();
  if (!open_) {
    const std::string_view text = label < 0 ? std::string_view(silence_label) : scorer_.labels()[label];
    open_ = {
        .source = &source, .timeline = number_, .start_s = slice.facts.start_s, .label = label, .label_text = text};
  }
  Segment& segment = *open_;
  segment.end_s = slice.facts.end_s;
  segment.channel = slice.facts.channel;
  const double probability = label < 0 ? 1 : slice.probabilities[label];
  segment.confidence += (probability - segment.confidence) * slice.seconds() / (segment.end_s - segment.start_s);
  segment.uncertain = label >= 0 && segment.confidence < options_.threshold_for(scorer_);
  for (size_t i = 0; i < slice.ticks.size(); ++i) segment.levels.add(slice.ticks[i], slice.tick_seconds(i));
  listener_.decided(segment, slice);
  if (options_.split_s > 0 && segment.end_s - segment.start_s >= options_.split_s) close();
}

void Timeline::close() {
  if (const std::optional<Segment> segment = std::exchange(open_, std::nullopt)) listener_.closed(*segment);
}

double rounded(double value, int digits) { return std::round(value * std::pow(10, digits)) / std::pow(10, digits); }

Json segment_json(const Segment& segment, const LevelScale& scale) {
  const auto level = [&](double power) { return rounded(scale.level(power), 2); };
  const std::optional<ClockTime>& start = segment.source->start;
  const auto clock = [&](double seconds) { return start ? Json(start->after(seconds).text()) : Json(); };
  return {{"file", segment.source->name},
          {"start_s", rounded(segment.start_s, 6)},
          {"end_s", rounded(segment.end_s, 6)},
          {"start_time", clock(segment.start_s)},
          {"end_time", clock(segment.end_s)},
          {"label", segment.label_text},
          {"confidence", rounded(segment.confidence, 4)},
          {"uncertain", segment.uncertain},
          {"laeq_db", level(segment.levels.exposure().power())},
          {"lafmax_db", level(segment.levels.fast_max())},
          {"la10_db", level(segment.levels.exceeded(0.1))},
          {"la90_db", level(segment.levels.exceeded(0.9))},
          {"level_unit", scale.unit()},
          {"level_channel", segment.channel},
          {"clipped", segment.levels.clipped() > 0},
          {"timeline", segment.timeline}};
}

}  // namespace soundmark
