#include "dsp/resampler.h"

#include <soxr.h>

#include <array>
#include <mutex>

#include "base/error.h"

namespace soundmark {

void Resampler::Delete::operator()(soxr* state) const { soxr_delete(state); }

Resampler::Resampler(double from_hz, double to_hz) {
  if (from_hz == to_hz) return;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  soxr_error_t error = nullptr;
  // soxr sets up its shared FFT tables on first use, without a lock unless it was built with OpenMP.
  static std::mutex creating;
  const std::scoped_lock lock(creating);
  state_.reset(soxr_create(from_hz, to_hz, 1, &error, nullptr, &quality, nullptr));
  if (error) throw InputError("cannot resample from {} Hz to {} Hz: {}", from_hz, to_hz, error);
}

void Resampler::push(std::span<const float> samples, std::vector<float>& out) {
  if (!state_) {
    out.insert(out.end(), samples.begin(), samples.end());
  } else if (!samples.empty()) {
    process(samples.data(), samples.size(), out);
  }
}

void Resampler::finish(std::vector<float>& out) {
  if (state_) process(nullptr, 0, out);
}

void Resampler::process(const float* samples, size_t count, std::vector<float>& out) {
  std::array<float, 4096> block;
  size_t used = 0;
  size_t made = 0;
  do {
    size_t taken = 0;
    const soxr_error_t error = soxr_process(state_.get(), samples ? samples + used : nullptr, count - used, &taken,
                                            block.data(), block.size(), &made);
    if (error) throw Error("resampling failed: {}", error);
    used += taken;
    out.insert(out.end(), block.data(), block.data() + made);
  } while (used < count || made == block.size());
}

std::vector<float> resample(std::span<const float> samples, double from_hz, double to_hz) {
  Resampler resampler(from_hz, to_hz);
  std::vector<float> out;
  out.reserve(static_cast<size_t>(static_cast<double>(samples.size()) * to_hz / from_hz) + 1);
  resampler.push(samples, out);
  resampler.finish(out);
  return out;
}

}  // namespace soundmark
