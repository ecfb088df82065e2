#include "dsp/level_meter.h"

#include "support/support.h"

namespace soundmark {
namespace {

/// IEC 61672-1, in the rounded form that is usually printed.
double a_weight_db(double hz) {
  const double f2 = hz * hz;
  return 2 + 20 * std::log10(12194.0 * 12194 * f2 * f2 /
                             ((f2 + 20.6 * 20.6) * std::sqrt((f2 + 107.7 * 107.7) * (f2 + 737.9 * 737.9)) *
                              (f2 + 12194.0 * 12194)));
}

std::deque<Tick> ticks_of(std::span<const float> samples, Index rate, Index piece = 1 << 30) {
  LevelMeter meter(rate);
  for (Index at = 0; at < std::ssize(samples); at += piece)
    meter.push(samples.subspan(at, std::min(piece, std::ssize(samples) - at)));
  meter.finish();
  return meter.ticks();
}

TEST(LevelMeter, FollowsTheACurveAtEveryRate) {
  for (const Index rate : {8000, 16000, 22050, 32000, 44100, 48000, 96000, 192000, 384000}) {
    for (const double hz :
         {20, 32, 63, 125, 250, 500, 1000, 2000, 3150, 5000, 6300, 8000, 10000, 12500, 16000, 19000}) {
      if (hz > 0.45 * static_cast<double>(rate)) continue;
      const std::deque<Tick> ticks = ticks_of(tone(hz, static_cast<double>(rate), 3 * rate / 2), rate);
      double power = 0;
      for (Index i = 10; i < 30; ++i) power += ticks[i].power / 20.0;
      EXPECT_NEAR(decibels(2 * power), a_weight_db(hz), hz == 1000 ? 0.02 : 0.15) << hz << " Hz at " << rate;
    }
  }
}

TEST(LevelMeter, AnswersToneBurstsAsThe125MsExponentialDoes) {
  for (const double burst_s : {1.0, 0.2, 0.02, 0.002}) {
    std::vector<float> samples(96000);
    std::ranges::copy(tone(4000, 48000, std::llround(48000 * burst_s)), samples.begin() + 10000);
    const float highest = std::ranges::max(ticks_of(samples, 48000), {}, &Tick::fast_max).fast_max;
    EXPECT_NEAR(decibels(2 * highest), a_weight_db(4000) + decibels(1 - std::exp(-burst_s / 0.125)), 0.15) << burst_s;
  }
}

TEST(LevelMeter, GivesTheSameTicksForAnyPiecesAndIgnoresAnOffset) {
  Random random("noise", {});
  std::vector<float> samples = noise(22050, random);
  for (float& sample : samples) sample = 0.5F + 1e-3F * sample;
  const std::deque<Tick> whole = ticks_of(samples, 22050);
  ASSERT_EQ(whole.size(), 20);
  EXPECT_NEAR(decibels(whole[0].power), decibels(whole[19].power), 1);
  for (const Index piece : {1, 160, 4097}) {
    EXPECT_TRUE(std::ranges::equal(ticks_of(samples, 22050, piece), whole, {}, &Tick::fast, &Tick::fast));
  }
}

TEST(LevelMeter, CountsFlatTopsButNotFullScalePeaks) {
  std::vector<float> samples = tone(1000, 48000, 2400);
  EXPECT_EQ(ticks_of(samples, 48000)[0].clipped, 0);
  for (float& sample : samples) sample = std::clamp(2.1F * sample, -1.0F, 1.0F);
  for (const Index piece : {1, 2400}) {
    EXPECT_EQ(ticks_of(samples, 48000, piece)[0].clipped,
              std::ranges::count_if(samples, [](float x) { return std::abs(x) == 1; }));
  }
}

}  // namespace
}  // namespace soundmark
