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

}  // namespace

Draws::Draws(const Recipe& recipe, Index step, Index example) {
  const AugmentOptions& augment = recipe.augment;
  const FrontEndOptions& front_end = recipe.front_end;
  const Index frames = front_end.frames_per_segment();
  Random random("augment", {recipe.training.seed, step, example});
  key = static_cast<uint32_t>(random.bits());
  gain = augment.gain_db * random.uniform(-1, 1) *
         (front_end.scale == FrontEndOptions::Scale::db ? 1 : std::numbers::ln10 / 10);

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
}

}  // namespace soundmark
