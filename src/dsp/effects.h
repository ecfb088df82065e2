#pragma once

#include <span>
#include <vector>

#include "base/random.h"

namespace soundmark {

using Signal = std::vector<float>;

double mean_square(std::span<const float> samples);

/// Scales `samples` to the mean square of `reference`, unless they are silent.
void match_level(Signal& samples, std::span<const float> reference);

/// Plays `speed` times as fast at the same pitch and level, by a phase vocoder with frames of 2,048 samples.
Signal time_stretch(std::span<const float> samples, double speed);

/// Multiplies all frequencies by `factor`, and keeps the length and the level.
Signal pitch_shift(std::span<const float> samples, double factor);

/// The first samples.size() values of the convolution with `response`.
Signal convolve(std::span<const float> samples, std::span<const float> response);

/// A stretch of samples, without its end.
struct Interval {
  Index begin = 0;
  Index end = 0;
};

/// The stretches that are not quiet, with the threshold raised until there are about `pieces` of them. A sound that is
/// too steady to split that way is cut into equal pieces.
std::vector<Interval> split_at_quiet(std::span<const float> samples, Index sample_rate, Index pieces);

/// `length` samples made of shuffled copies of `pieces`, with cross-fades of `fade` samples at the joins.
Signal shuffle_pieces(std::span<const float> samples, const std::vector<Interval>& pieces, Index length, Index fade,
                      Random& random);

}  // namespace soundmark
