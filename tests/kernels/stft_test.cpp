#include "kernels/stft.h"

#include <complex>

#include "base/buffer.h"
#include "support/support.h"

namespace soundmark::kernels {
namespace {

/// [frames][real, imaginary][bins] by the definition, in double precision.
std::vector<double> plain_stft(const StftPlan& plan, const std::vector<float>& samples, Index frames) {
  std::vector<std::complex<double>> roots(plan.n_fft());
  for (Index i = 0; i < plan.n_fft(); ++i) {
    roots[i] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(plan.n_fft()));
  }
  std::vector<double> spectra(frames * 2 * plan.bins());
  for (Index frame = 0; frame < frames; ++frame) {
    for (Index k = 0; k <= plan.n_fft() / 2; ++k) {
      std::complex<double> sum;
      for (Index i = 0; i < plan.n_fft(); ++i)
        sum += roots[i * k % plan.n_fft()] * (double{plan.window[i]} * samples[frame * plan.hop + i]);
      spectra[2 * frame * plan.bins() + k] = sum.real();
      spectra[(2 * frame + 1) * plan.bins() + k] = sum.imag();
    }
  }
  return spectra;
}

TEST(Stft, MatchesTheDefinitionForEveryKindOfFactor) {
  for (const Index n_fft : {2, 4, 6, 10, 14, 16, 18, 20, 22, 24, 32, 34, 96, 126, 286, 400, 1024, 1764}) {
    Random random("stft", {n_fft});
    const StftPlan plan(noise(n_fft, random), between(1, n_fft, random));
    const Index frames = between(1, n_fft > 500 ? 3 : 35, random);
    const std::vector<float> samples = noise((frames - 1) * plan.hop + n_fft, random);
    const std::vector<double> expected = plain_stft(plan, samples, frames);
    on_each_target([&] {
      std::vector<float> spectra(expected.size());
      stft(plan, samples.data(), frames, spectra.data(), Buffer(plan.scratch_size()).data());
      EXPECT_LT(relative_error(spectra, expected), 1e-6) << n_fft;
    });
  }
}

TEST(Stft, OverlapAddUndoesIt) {
  on_each_target([] {
    for (const Index n_fft : {6, 40, 2048, 16384}) {
      Random random("inverse", {n_fft});
      const StftPlan plan(std::vector<float>(n_fft, 1), n_fft);
      const std::vector<float> samples = noise(19 * n_fft, random);
      std::vector<float> spectra(plan.bins() * 2 * 19);
      std::vector<float> restored(samples.size());
      const Buffer scratch(plan.scratch_size());
      stft(plan, samples.data(), 19, spectra.data(), scratch.data());
      overlap_add(plan, spectra.data(), 19, restored.data(), scratch.data());
      EXPECT_LT(relative_error(restored, samples), 2e-6) << n_fft;
    }
  });
}

}  // namespace
}  // namespace soundmark::kernels
