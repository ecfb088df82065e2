#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

struct soxr;

namespace soundmark {

/// Changes the rate of a mono stream with soxr at high quality, as librosa does. Equal rates copy.
class Resampler {
 public:
  Resampler(double from_hz, double to_hz);

  /// Appends the output that `samples` make ready.
  void push(std::span<const float> samples, std::vector<float>& out);

  /// Ends the stream, and appends what was held back.
  void finish(std::vector<float>& out);

 private:
  void process(const float* samples, size_t count, std::vector<float>& out);

  struct Delete {
    void operator()(soxr* state) const;
  };
  std::unique_ptr<soxr, Delete> state_;
};

/// Audio at a lower rate lacks much of a band that reaches `top_hz`.
inline int least_sample_rate(double top_hz) { return static_cast<int>(std::ceil(1.4 * top_hz)); }

std::vector<float> resample(std::span<const float> samples, double from_hz, double to_hz);

}  // namespace soundmark
