#include "train/draws.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace soundmark {
namespace {

Draws::Mask draw_mask(Index widest, Index size, Random& random) {
  const Index width = random.below(std::min(widest, size) + 1);
  const Index begin = random.below(size - width + 1);
  return {begin, begin + width};
}

/// Adds the response of an imaginary microphone, in decibels, to `bands`: resonances and notches of all widths, a loss
/// that grows towards each end, and the gain that its user would add to make up for that.
void add_microphone(double size_db, Random& random, std::vector<float>& bands) {
  const auto add = [&](double centre, double width, double height_db, const auto& shape) {
    const auto count = static_cast<double>(bands.size());
    for (size_t i = 0; i < bands.size(); ++i) {
      bands[i] += static_cast<float>(height_db * shape(((static_cast<double>(i) + 0.5) / count - centre) / width));
    }
  };
  for (int i = 0; i < 10; ++i) {
    const double centre = random.uniform();
    const double width = 0.008 * std::pow(25, random.uniform());
    add(centre, width, size_db * random.normal(), [](double x) { return 1 / (1 + x * x); });
  }
  const auto loss = [](double x) { return std::pow(std::max(0.0, 1 - std::abs(x)), 1.5); };
  const double low_width = random.uniform(0.02, 0.25);
  add(0, low_width, -size_db * random.uniform(0, 6), loss);
  const double high_width = random.uniform(0.1, 0.6);
  add(1, high_width, -size_db * random.uniform(0, 10), loss);
  add(0, 1, size_db * random.uniform(0, 3), [](double /*x*/) { return 1; });
}

}  // namespace

Draws::Draws(const Recipe& recipe, Index step, Index example) {
  const AugmentOptions& augment = recipe.augment;
  const FrontEndOptions& front_end = recipe.front_end;
  const Index frames = front_end.frames_per_segment();
  Random random("augment", {recipe.training.seed, step, example});
  key = static_cast<uint32_t>(random.bits());
  gains.assign(front_end.n_mels, static_cast<float>(augment.gain_db * random.uniform(-1, 1)));

  // All channels turn by the same number of frames, so the longest hop sets the limit.
  Index hop = 1;
  for (Index r = 0; r < front_end.resolutions(); ++r) hop = std::max(hop, front_end.hop(r));
  const Index reach = std::llround(augment.roll_s * static_cast<double>(front_end.sample_rate)) / hop;
  roll_frames = ((random.below(2 * reach + 1) - reach) % frames + frames) % frames;

  for (Index c = 0; c < front_end.channels(); ++c) {
    band_masks.push_back(draw_mask(augment.mask_mels, front_end.n_mels, random));
    frame_masks.push_back(draw_mask(augment.mask_frames, frames, random));
  }
  if (Random("mix style", {recipe.training.seed, step}).chance(augment.mix_style))
    own_style = random.beta(augment.mix_style_alpha);
  if (augment.mixup_alpha > 0) own_share = random.beta(augment.mixup_alpha);

  shift_mels = random.below(2 * augment.shift_mels + 1) - augment.shift_mels;
  if (augment.equaliser_db > 0 && random.chance(augment.equaliser_chance)) {
    add_microphone(augment.equaliser_db, random, gains);
  }
  if (front_end.scale == FrontEndOptions::Scale::ln) {
    for (float& gain : gains) gain *= std::numbers::ln10_v<float> / 10;
  }
}

}  // namespace soundmark
