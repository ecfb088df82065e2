#include "recipe/recipe.h"

#include "base/files.h"
#include "recipe/schedule.h"
#include "support/support.h"

namespace soundmark {
namespace {

Cost cost_of(const std::string& name, Index classes, const std::vector<std::string>& assignments = {}) {
  Recipe recipe = load_recipe(name);
  for (const std::string& assignment : assignments) recipe.set(assignment);
  return recipe.graph(classes).cost();
}

TEST(Recipes, HaveTheirPublishedSizes) {
  EXPECT_EQ(cost_of("multires", 15).parameters, 6910167);
  EXPECT_EQ(cost_of("multires", 15, {"front_end.n_fft=8192"}).parameters, 1281007);
  EXPECT_EQ(cost_of("dcnn-bi", 10).parameters, 3109480);
  EXPECT_EQ(
      cost_of("dcnn-bi", 10, {"network.bi_alpha=false", "network.bi_beta=false", "network.bi_gamma=false"}).parameters,
      2415072);
  EXPECT_EQ(cost_of("dcnn-bi", 10, {"network.width=16"}).parameters, 909604);
  EXPECT_EQ(cost_of("cp-mobile", 10).parameters, 61148);
  EXPECT_EQ(cost_of("cp-mobile", 10).macs, 29419156);
}

TEST(Recipes, DcnnBiHasThePapersFramesAtBothRates) {
  Recipe recipe = load_recipe("dcnn-bi");
  EXPECT_EQ(recipe.graph(10)[0].shape, (Shape{3, 128, 423}));
  recipe.set("front_end.sample_rate=48000");
  EXPECT_EQ(recipe.graph(10)[0].shape, (Shape{3, 128, 461}));
}

TEST(Recipes, ReadBackTheSameOnceResolved) {
  const TemporaryFolder folder;
  for (const std::string& name : recipe_names()) {
    write_file(folder / "resolved.toml", load_recipe(name).toml());
    EXPECT_EQ(load_recipe(folder / "resolved.toml").toml(), load_recipe(name).toml());
  }
}

TEST(Recipes, SayWhatIsWrongWithASetting) {
  const auto set = [](const char* assignment) { return [=] { cost_of("multires", 2, {assignment}); }; };
  EXPECT_TRUE(refuses(set("training.learning_rte=1"), "did you mean 'training.learning_rate'"));
  EXPECT_TRUE(refuses(set("n_mels=64"), "did you mean 'front_end.n_mels'"));
  EXPECT_TRUE(refuses(set("training.optimizer=nadan"), "did you mean 'nadam'"));
  EXPECT_TRUE(refuses(set("training.epochs=2.5"), "whole number"));
  EXPECT_TRUE(refuses(set("training.learning_rate=0,001"), "must be a number"));
  EXPECT_TRUE(refuses(set("training.learning_rate=nan"), "must be a number"));
  EXPECT_TRUE(refuses(set("front_end.window_s=5"), "too few for a segment"));
  EXPECT_TRUE(refuses(set("training.validation=0"), "must not be 0"));
}

TEST(Schedule, RestartsAfterCyclesThatDouble) {
  const Schedule schedule(load_recipe("dcnn-bi").training, 10);
  ASSERT_EQ(schedule.total_steps(), 1260);
  std::vector<Index> restarts;
  for (Index step = 1; step < 1260; ++step) {
    if (schedule.rate(step, {}) > schedule.rate(step - 1, {})) restarts.push_back(step);
  }
  EXPECT_EQ(restarts, (std::vector<Index>{20, 60, 140, 300, 620}));
  EXPECT_DOUBLE_EQ(schedule.rate(300, {}), 0.01);
  EXPECT_NEAR(schedule.rate(460, {}), 0.005, 1e-12);
  EXPECT_LT(schedule.rate(1259, {}), 1e-7);
}

TEST(Schedule, WarmsUpAndSpansTheStepsThatAreAskedFor) {
  const Schedule schedule(
      {.steps = 200, .learning_rate = 1, .schedule = TrainingOptions::Schedule::cosine, .warmup = 0.1}, 7);
  EXPECT_EQ(schedule.total_steps(), 200);
  EXPECT_NEAR(schedule.rate(0, {}), 0.05, 1e-12);
  EXPECT_NEAR(schedule.rate(100, {}), 0.5, 1e-12);
}

TEST(Schedule, FollowsThePapersPlateauRule) {
  const TrainingOptions options = load_recipe("multires").training;
  const Schedule schedule(options, 10);
  Plateau plateau;
  const auto stall = [&](int epochs) {
    for (int i = 0; i < epochs; ++i) plateau.record(2, options);
    return schedule.rate(0, plateau);
  };
  plateau.record(1, options);
  EXPECT_DOUBLE_EQ(stall(2), 1e-5);
  EXPECT_DOUBLE_EQ(stall(1), 0.9e-5);
  stall(11);
  EXPECT_FALSE(schedule.stops_early(plateau));
  stall(1);
  EXPECT_TRUE(schedule.stops_early(plateau));
  EXPECT_DOUBLE_EQ(stall(30), 5e-6);
}

}  // namespace
}  // namespace soundmark
