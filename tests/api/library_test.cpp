#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "api/allocation_counter.h"
#include "model/joining.h"
#include "model/model_file.h"
#include "soundmark/soundmark_c.h"
#include "soundmark/stream.h"
#include "support/small_model.h"
#include "support/support.h"

namespace soundmark {
namespace {

using Kind = NetworkOptions::Kind;

/// Noise whose level and tone change, so that windows differ.
std::vector<float> changing_sound(Index size) {
  Random random("sound", {});
  std::vector<float> samples = noise(size, random);
  for (Index i = 0; i < size; ++i) {
    const double time = static_cast<double>(i) / 3000;
    samples[i] = static_cast<float>(samples[i] * std::pow(10, std::sin(time) - 1) + 0.2 * std::sin(20 * time * time));
  }
  return samples;
}

Classifier classifier_of(const std::vector<Model>& models, int threads = 1) {
  const TemporaryFolder folder;
  save_models(models, folder / "model");
  const std::string bytes = read_file(folder / "model", 1 << 24);
  return Classifier::from_memory(std::as_bytes(std::span(bytes)), threads);
}

std::vector<WindowAnswer> streamed(const Classifier& classifier, const Audio& audio, Index most_frames) {
  std::vector<WindowAnswer> answers;
  Stream stream(classifier, {audio.sample_rate, audio.channels},
                [&](const WindowAnswer& answer) { answers.push_back(answer); });
  Random random("pieces", {most_frames});
  for (std::span<const float> rest = audio.samples; !rest.empty();) {
    const size_t size = std::min<size_t>(rest.size(), between(0, most_frames, random) * audio.channels);
    stream.push(rest.first(size));
    rest = rest.subspan(size);
  }
  stream.finish();
  return answers;
}

TEST(Stream, ScoresEachWindowAsAClipInPiecesOfAnySize) {
  const Classifier classifier = classifier_of({small_model(Kind::residual)});
  const std::vector<float> samples = changing_sound(41234);
  for (const Index most_frames : {1, 160, 4097, 50000}) {
    const std::vector<WindowAnswer> answers = streamed(classifier, {samples, 16000}, most_frames);
    ASSERT_EQ(answers.size(), 10);
    EXPECT_EQ(answers.back().end_s, 41234 / 16000.0);
    EXPECT_GT(std::abs(answers[0].probabilities[0] - answers[3].probabilities[0]), 1e-3);
    for (const WindowAnswer& answer : answers) {
      const auto window = std::span(samples).subspan(std::llround(16000 * answer.start_s), 8000);
      EXPECT_EQ(answer.probabilities, classifier.classify({window, 16000}).probabilities);
    }
  }
}

TEST(Stream, ResamplesAndMixesAlikeInPiecesOfAnySize) {
  const Classifier classifier = classifier_of({small_model(Kind::residual)});
  const std::vector<float> samples = changing_sound(200000);
  const std::vector<WindowAnswer> whole = streamed(classifier, {samples, 44100, 2}, 1000000);
  const std::vector<WindowAnswer> pieces = streamed(classifier, {samples, 44100, 2}, 100);
  ASSERT_EQ(whole.size(), 9);
  ASSERT_EQ(pieces.size(), 9);
  for (size_t i = 0; i < 9; ++i) EXPECT_LT(relative_error(pieces[i].probabilities, whole[i].probabilities), 1e-5);
}

TEST(Stream, RepeatsAShortStreamAndSaysNothingOfAnEmptyOne) {
  const Classifier classifier = classifier_of({small_model()});
  const std::vector<float> samples = changing_sound(1000);
  const std::vector<WindowAnswer> answers = streamed(classifier, {samples, 16000}, 300);
  ASSERT_EQ(answers.size(), 1);
  EXPECT_TRUE(answers[0].repeated);
  EXPECT_EQ(answers[0].probabilities, classifier.classify({samples, 16000}).probabilities);
  EXPECT_TRUE(streamed(classifier, {{}, 16000}, 300).empty());
}

TEST(Stream, AllocatesNothingOnceWarm) {
  if (allocations() < 0) GTEST_SKIP() << "a sanitizer owns the allocator";
  const std::vector<float> samples = changing_sound(200000);
  for (const Kind kind :
       {Kind::two_views, Kind::multires, Kind::cp_mobile, Kind::dcnn_bi, Kind::dcase2018_cnn, Kind::dcase2017_mlp}) {
    for (const auto& [rate, threads] :
         {std::pair(16000, 1), std::pair(8000, 1), std::pair(44100, 1), std::pair(48000, 2)}) {
      Index windows = 0;
      Stream stream(classifier_of({small_model(kind)}, threads), {rate, 2}, [&](const WindowAnswer&) { ++windows; });
      Random random("pieces", {});
      while (windows < 2) stream.push(std::span(samples).first(200));
      const long before = allocations();
      while (windows < 40) stream.push(std::span(samples).first(2 * between(1, 30000, random)));
      EXPECT_EQ(allocations(), before) << static_cast<int>(kind) << " at " << rate;
    }
  }
}

TEST(Classifier, GivesTheSameAnswersToManyThreads) {
  const Classifier classifier = classifier_of({small_model(Kind::residual)}, 3);
  const std::vector<float> samples = changing_sound(60000);
  std::vector<Audio> clips;
  for (size_t i = 0; i < 8; ++i) clips.push_back({std::span(samples).subspan(3000 * i, 1 + 4000 * i), 22050});
  const std::vector<Answer> expected = classifier.classify(clips);
  const std::vector<float> embedding = classifier_of({small_model(Kind::residual)}).embed(clips[5]);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      EXPECT_LT(relative_error(classifier.embed(clips[5]), embedding), 1e-6);
      for (size_t i = 0; i < clips.size(); ++i) {
        EXPECT_LT(relative_error(classifier.classify(clips[i]).probabilities, expected[i].probabilities), 1e-6);
      }
    });
  }
}

TEST(Classifier, EmbedsWhatTheLastLayerSees) {
  Model model = small_model();
  model.front_end.segments = 1;
  const Classifier classifier = classifier_of({model});
  const std::vector<float> samples = changing_sound(8000);
  const std::vector<float> embedding = classifier.embed({samples, 16000});
  ASSERT_EQ(embedding.size(), classifier.embedding_size());
  const std::string last = model.graph.nodes().back().name;
  const std::span<float> weights = model.tensors.at(last + ".weight").values;
  double margin = model.tensors.at(last + ".bias").values[1] - model.tensors.at(last + ".bias").values[0];
  for (size_t i = 0; i < embedding.size(); ++i) margin += (weights[embedding.size() + i] - weights[i]) * embedding[i];
  EXPECT_GT(std::ranges::max(embedding), 0);
  EXPECT_NEAR(classifier.classify({samples, 16000}).probabilities[1], 1 / (1 + std::exp(-margin)), 1e-6);
}

TEST(Classifier, AveragesAnEnsemblesProbabilitiesAndAModelsNetworksLogits) {
  std::vector<Model> models = {small_model(Kind::residual, 1), small_model(Kind::residual, 2)};
  const std::vector<float> samples = changing_sound(8000);
  const auto first_share = [&](const std::vector<Model>& own) -> double {
    return classifier_of(own).classify({samples, 16000}).probabilities[0];
  };
  for (Model& model : models) model.front_end.segments = 1;
  const double a = first_share({models[0]});
  const double b = first_share({models[1]});
  ASSERT_GT(std::abs(a - b), 1e-3);
  EXPECT_NEAR(first_share(models), (a + b) / 2, 1e-6);

  Tensors weights;
  for (const Index i : {0, 1}) add_prefixed(models[i].tensors, copy_prefix(i, 2), weights);
  Model joined = joined_model(models[0], weights, {.networks = 2}, std::vector{1.0F});
  joined.calibration.temperature = 0.25;
  EXPECT_NEAR(first_share({joined}), 1 / (1 + std::pow((1 - a) * (1 - b) / (a * b), 2)), 1e-5);
  EXPECT_EQ(classifier_of({joined}).embedding_size(), 2 * classifier_of({models[0]}).embedding_size());
}

TEST(Classifier, HearsNoGainInTheTextureView) {
  const std::vector<float> samples = changing_sound(8000);
  std::vector<float> quiet = samples;
  for (float& sample : quiet) sample /= 4;
  const auto change = [&](const std::vector<float>& view_weights) {
    Model model = joined_model(small_model(Kind::two_views), {}, {}, view_weights);
    model.calibration.temperature = 10;
    const Classifier classifier = classifier_of({model});
    return relative_error(classifier.classify({quiet, 16000}).probabilities,
                          classifier.classify({samples, 16000}).probabilities);
  };
  EXPECT_LT(change({1, 0}), 1e-5);
  EXPECT_GT(change({0, 1}), 1e-2);
}

TEST(Classifier, RefusesAudioThatIsNotSound) {
  const Classifier classifier = classifier_of({small_model()});
  std::vector<float> samples(16001);
  EXPECT_EQ(classifier.classify({samples, 16000}).label, "silence");
  EXPECT_TRUE(refuses([&] { classifier.classify({samples, 16000, 2}); }, "whole frames"));
  EXPECT_TRUE(refuses([&] { classifier.classify({samples, 16}); }, "limits"));
  EXPECT_TRUE(refuses([&] { classifier.classify(Audio{{}, 16000}); }, "no samples"));
  samples[8000] = NAN;
  EXPECT_TRUE(refuses([&] { classifier.classify({samples, 16000}); }, "at 0.500 s"));
}

TEST(Stream, RefusesToGoOnWithShiftedTimesAfterItsListenerThrew) {
  const Classifier classifier = classifier_of({small_model()});
  EXPECT_TRUE(refuses([&] { const Stream stream(classifier, {16000}, {}); }, "needs a listener"));
  Stream stream(classifier, {16000}, [](const WindowAnswer&) { throw Error("no room"); });
  EXPECT_TRUE(refuses([&] { stream.push(changing_sound(20000)); }, "no room"));
  EXPECT_TRUE(refuses([&] { stream.push(changing_sound(1)); }, "listener threw"));
}

TEST(Classifier, WorksAfterAFork) {
  std::optional classifier = classifier_of({small_model()}, 3);
  const std::vector<float> samples = changing_sound(60000);
  const Answer expected = classifier->classify({samples, 16000});
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool same =
        relative_error(classifier->classify({samples, 16000}).probabilities, expected.probabilities) < 1e-6;
    classifier.reset();
    _exit(same ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(C, AnswersAsCppDoesAndTurnsExceptionsIntoMessages) {
  const TemporaryFolder folder;
  EXPECT_EQ(soundmark_load((folder / "model").c_str(), 1), nullptr);
  EXPECT_TRUE(std::string_view(soundmark_error()).ends_with("does not exist"));
  save_models(std::vector{small_model()}, folder / "model");
  soundmark_classifier* classifier = soundmark_load((folder / "model").c_str(), 1);
  const std::vector<float> samples = changing_sound(16000);
  const Classifier same = Classifier::load(folder / "model");
  soundmark_answer answer{};
  std::vector<float> values(soundmark_label_count(classifier));
  ASSERT_EQ(soundmark_classify(classifier, samples.data(), 8000, 16000, 2, &answer, values.data()), 0);
  EXPECT_EQ(values, same.classify({samples, 16000, 2}).probabilities);
  EXPECT_EQ(answer.label, same.classify({samples, 16000, 2}).label);
  EXPECT_EQ(soundmark_classify(classifier, nullptr, 8000, 16000, 2, &answer, nullptr), -1);
  EXPECT_STREQ(soundmark_error(), "the argument 'samples' is null");
  EXPECT_EQ(soundmark_label_count(nullptr), 0);
  EXPECT_EQ(soundmark_least_sample_rate(classifier), 11200);
  values.resize(soundmark_embedding_size(classifier));
  ASSERT_EQ(soundmark_embed(classifier, samples.data(), 16000, 16000, 1, values.data()), 0);
  EXPECT_EQ(values, same.embed({samples, 16000}));

  std::vector<double> ends;
  const auto keep = [](const soundmark_answer* window, const float*, void* user) {
    static_cast<std::vector<double>*>(user)->push_back(window->end_s);
  };
  soundmark_stream* stream = soundmark_stream_open(classifier, 16000, 1, 0, keep, &ends);
  soundmark_free(classifier);
  EXPECT_EQ(soundmark_stream_push(stream, samples.data(), 12000), 0);
  EXPECT_EQ(soundmark_stream_finish(stream), 0);
  EXPECT_EQ(soundmark_stream_push(stream, samples.data(), 1), -1);
  EXPECT_EQ(ends, (std::vector{0.5, 0.75}));
  soundmark_stream_free(stream);
}

}  // namespace
}  // namespace soundmark
