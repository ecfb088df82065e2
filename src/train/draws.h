#pragma once

#include <cstdint>
#include <vector>

#include "recipe/recipe.h"

namespace soundmark {

/// The random choices that augment one example's features: a function of the seed, the step and its place in the batch.
/// They are drawn on the host, and applied on the device.
struct Draws {
  /// A run of bands or frames, without its end.
  struct Mask {
    Index begin = 0;
    Index end = 0;
  };

  Draws(const Recipe& recipe, Index step, Index example);

  uint32_t key = 0;          ///< For noise and dropout.
  std::vector<float> gains;  ///< To add to each band of the log-mel.
  Index shift_mels = 0;
  Index roll_frames = 0;         ///< Not negative.
  double own_style = 1;          ///< The share of its own statistics, against its partner's.
  double own_share = 1;          ///< The same for mixup.
  std::vector<Mask> band_masks;  ///< One of each for a channel.
  std::vector<Mask> frame_masks;
};

/// Examples mix with a neighbour, so that ranks with even batches pair them as one large batch would.
constexpr Index partner_of(Index example, Index batch) { return (example ^ 1) < batch ? example ^ 1 : 0; }

}  // namespace soundmark
