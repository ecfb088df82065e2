#include "metrics/calibration.h"

#include "runtime/scores.h"
#include "support/support.h"

namespace soundmark {
namespace {

/// Truths drawn from honest probabilities, which the clips then report at the power `distortion`.
std::vector<HeldOutClip> distorted_clips(double distortion) {
  Random random("calibration", {});
  std::vector<HeldOutClip> clips(3000);
  for (HeldOutClip& clip : clips) {
    std::vector<float> shares(5);
    for (float& share : shares) share = static_cast<float>(3 * random.normal());
    softmax(shares);
    for (double left = random.uniform(); clip.truth < 4 && (left -= shares[clip.truth]) > 0;) ++clip.truth;
    temper(shares, 1 / distortion);
    clip.windows = {shares};
  }
  return clips;
}

/// Wrong in `count` of 1,000. Calibrated, a share p of right answers has a Brier score of 2 p (1 - p).
std::vector<HeldOutClip> wrong_in(size_t count) {
  std::vector<HeldOutClip> clips(1000, {0, {{0.8F, 0.2F}}});
  for (size_t i = 0; i < count; ++i) clips[i].truth = 1;
  return clips;
}

TEST(Calibration, UndoesADistortionAndKeepsItsPromise) {
  for (const double distortion : {0.4, 1.0, 2.5}) {
    std::vector<HeldOutClip> clips = distorted_clips(distortion);
    const Calibration fitted = fit_calibration(clips);
    EXPECT_NEAR(fitted.temperature / distortion, 1, 0.1);
    double certain = 0;
    double right = 0;
    for (HeldOutClip& clip : clips) {
      temper(clip.windows[0], fitted.temperature);
      certain += std::ranges::max(clip.windows[0]) >= fitted.threshold ? 1 : 0;
      right += clip.windows[0][clip.truth] >= fitted.threshold ? 1 : 0;
    }
    EXPECT_NEAR(right / certain, wanted_precision, 0.02);
  }
}

TEST(Calibration, WeighsViewsByTheirErrorsAndNotByTheirConfidence) {
  EXPECT_EQ(weigh_views({}, {}, true), (std::vector{1.0F, 0.5F}));
  const std::vector<HeldOutClip> honest = distorted_clips(1);
  for (const float weight : weigh_views(honest, distorted_clips(2.5), true)) EXPECT_NEAR(weight, 1, 0.02);

  const std::vector<HeldOutClip> good = wrong_in(100);
  const std::vector<HeldOutClip> poor = wrong_in(400);
  EXPECT_NEAR(weigh_views(good, poor, true)[1], std::pow(0.18 / 0.48, 2), 0.003);
  EXPECT_NEAR(weigh_views(poor, good, true)[0], std::pow(0.18 / 0.48, 2), 0.003);
  EXPECT_EQ(weigh_views(poor, good, true)[1], 1);
}

TEST(Calibration, WithoutLocationsTheTextureKeepsWhatItEarnsOverGuessing) {
  const auto texture_weight = [](size_t wrong) { return weigh_views(wrong_in(wrong), wrong_in(10), false)[0]; };
  EXPECT_EQ(texture_weight(100), 1);
  EXPECT_NEAR(texture_weight(300), 2 * (1 - 0.42 / 0.5), 0.003);
  EXPECT_LT(texture_weight(500), 0.01);
  EXPECT_EQ(weigh_views({}, {}, false), (std::vector{1.0F, 0.5F}));
}

TEST(Calibration, ClaimsNoCertaintyFromAFewRightAnswers) {
  const Calibration fitted = fit_calibration(std::vector(8, HeldOutClip{0, {{0.8F, 0.2F}}}));
  std::vector<float> shares = {0.8F, 0.2F};
  temper(shares, fitted.temperature);
  EXPECT_NEAR(shares[0], 9.0 / 10, 0.01);
  EXPECT_LT(fit_calibration({{1, {{0.8F, 0.2F}}}}).temperature, 1.1);
}

}  // namespace
}  // namespace soundmark
