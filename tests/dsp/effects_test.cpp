#include "dsp/effects.h"

#include "dsp/front_end_options.h"
#include "dsp/resampler.h"
#include "support/support.h"

namespace soundmark {
namespace {

constexpr Index rate = 44100;

/// From the upward zero crossings of the middle half.
double frequency_hz(const Signal& samples) {
  std::vector<double> crossings;
  for (size_t i = samples.size() / 4; i < samples.size() * 3 / 4; ++i) {
    if (samples[i] <= 0 && samples[i + 1] > 0) crossings.push_back(static_cast<double>(i));
  }
  return static_cast<double>(crossings.size() - 1) * rate / (crossings.back() - crossings.front());
}

TEST(MeanSquare, MatchesTheDefinition) {
  for (const Index size : {1, 17, 255, 100001}) {
    Random random("squares", {size});
    const Signal samples = noise(size, random);
    double sum = 0;
    for (const double sample : samples) sum += sample * sample;
    on_each_target([&] { EXPECT_NEAR(mean_square(samples) * static_cast<double>(size) / sum, 1, 1e-6) << size; });
  }
}

TEST(PitchShift, MovesATonesFrequencyAndKeepsItsLengthAndLevel) {
  on_each_target([] {
    for (const double factor : {0.9, 0.97, 1.1}) {
      const Signal shifted = pitch_shift(tone(1000, rate, 2 * rate), factor);
      EXPECT_EQ(shifted.size(), 2 * rate);
      EXPECT_NEAR(frequency_hz(shifted), 1000 * factor, 0.5);
      EXPECT_NEAR(mean_square(shifted), 0.5, 0.01);
    }
  });
}

TEST(TimeStretch, KeepsATonesFrequency) {
  for (const double speed : {0.5, 0.9, 1.1, 1.5}) {
    const Signal stretched = time_stretch(tone(440, rate, 2 * rate), speed);
    EXPECT_NEAR(static_cast<double>(stretched.size()), 2 * rate / speed, 1);
    EXPECT_NEAR(frequency_hz(stretched), 440, 0.2);
  }
}

TEST(TimeStretch, ChangesAClickTrainsSpacing) {
  constexpr Index spacing = rate / 2;
  Signal clicks(10 * spacing);
  for (Index i = 1; i < 10; ++i) clicks[i * spacing] = 1;
  for (const double speed : {0.9, 1.1}) {
    const Signal stretched = time_stretch(clicks, speed);
    // A phase vocoder smears a click over a frame, so its energy must centre within half a frame of its new place.
    // Even the first click moves by twice that.
    for (Index i = 1; i < 10; ++i) {
      const auto expected = static_cast<Index>(static_cast<double>(i * spacing) / speed);
      double energy = 0;
      double moment = 0;
      for (Index at = expected - spacing / 3; at < expected + spacing / 3; ++at) {
        energy += std::pow(stretched[at], 2);
        moment += std::pow(stretched[at], 2) * static_cast<double>(at - expected);
      }
      EXPECT_LT(std::abs(moment / energy), 1024) << "click " << i << " at speed " << speed;
    }
  }
}

TEST(Effects, TakeTheShortestSignalsAndSilence) {
  Random random("short", {});
  for (const Index size : {1, 2, 600}) {
    for (const Signal& samples : {noise(size, random), Signal(size)}) {
      EXPECT_TRUE(std::isfinite(mean_square(time_stretch(samples, 1.1))));
      for (const double factor : {0.9, 1.1, 2.0}) EXPECT_EQ(pitch_shift(samples, factor).size(), size);
      EXPECT_EQ(shuffle_pieces(samples, split_at_quiet(samples, rate, 10), 4 * size, 441, random).size(), 4 * size);
    }
  }
}

TEST(Convolve, MatchesTheDefinition) {
  Random random("convolve", {});
  const Signal samples = noise(20000, random);
  for (const Index length : {1, 512, 700}) {
    const Signal response = noise(length, random);
    std::vector<double> expected(samples.size());
    for (Index i = 0; i < std::ssize(samples); ++i) {
      for (Index j = 0; j < std::min(length, i + 1); ++j) expected[i] += double{response[j]} * samples[i - j];
    }
    EXPECT_LT(relative_error(convolve(samples, response), expected), 2e-6) << length;
  }
}

TEST(SplitAtQuiet, FindsBurstsAndCutsSteadySoundEvenly) {
  Random random("bursts", {});
  Signal bursts = noise(10 * rate, random);
  for (Index i = 0; i < std::ssize(bursts); ++i) bursts[i] *= i % rate < rate * 6 / 10 ? 1 : 0;
  const std::vector<Interval> pieces = split_at_quiet(bursts, rate, 10);
  ASSERT_EQ(pieces.size(), 10);
  for (Index i = 0; i < 10; ++i) {
    EXPECT_LE(std::abs(pieces[i].begin - i * rate), rate / 40);
    EXPECT_LE(std::abs(pieces[i].end - i * rate - rate * 6 / 10), rate / 40);
  }
  const std::vector<Interval> steady = split_at_quiet(Signal(10 * rate, 0.5F), rate, 10);
  ASSERT_EQ(steady.size(), 10);
  EXPECT_EQ(steady[3].begin, 3 * rate);
}

TEST(ShufflePieces, UsesEachPieceEquallyAndJoinsThemSmoothly) {
  Signal steps;
  std::vector<Interval> pieces;
  for (Index i = 0; i < 5; ++i) {
    steps.insert(steps.end(), 1100, static_cast<float>(i + 1));
    pieces.push_back({i * 1100, (i + 1) * 1100});
  }
  Random random("shuffle", {});
  const Signal mixed = shuffle_pieces(steps, pieces, 20000, 100, random);
  std::vector<float> order;
  for (Index at = 500; at < 20000; at += 1000) order.push_back(mixed[at]);
  for (const float level : {1.0F, 2.0F, 3.0F, 4.0F, 5.0F}) EXPECT_EQ(std::ranges::count(order, level), 4);
  EXPECT_FALSE(std::equal(order.begin(), order.begin() + 5, order.begin() + 5));
  for (size_t i = 1; i < mixed.size(); ++i) ASSERT_LT(std::abs(mixed[i] - mixed[i - 1]), 0.1) << i;
}

TEST(Resampler, GivesTheSameInPiecesOfAnySize) {
  const Signal samples = tone(1000, 48000, 24000);
  const Signal whole = resample(samples, 48000, rate);
  ASSERT_EQ(whole.size(), rate / 2);
  EXPECT_LT(relative_error(std::span(whole).first(20000).last(18000),
                           std::span<const float>(tone(1000, rate, 20000)).last(18000)),
            1e-4);
  for (const size_t piece : {1, 160, 4097}) {
    Resampler resampler(48000, rate);
    Signal out;
    for (size_t at = 0; at < samples.size(); at += piece)
      resampler.push(std::span(samples).subspan(at, std::min(piece, samples.size() - at)), out);
    resampler.finish(out);
    EXPECT_LT(relative_error(out, whole), 1e-6) << piece;
  }
}

TEST(Cover, ReachesBothEndsWithTheFewestWindows) {
  using Starts = std::vector<Index>;
  EXPECT_EQ(cover(1, 1000), Starts{0});
  EXPECT_EQ(cover(1001, 1000), Starts{0});
  EXPECT_EQ(cover(1100, 1000), (Starts{0, 100}));
  EXPECT_EQ(cover(2500, 1000), (Starts{0, 750, 1500}));
  EXPECT_EQ(cover(3000, 1000), (Starts{0, 1000, 2000}));
}

}  // namespace
}  // namespace soundmark
