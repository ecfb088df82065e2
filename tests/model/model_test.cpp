#include "model/model_file.h"

#include "support/small_model.h"
#include "support/support.h"

namespace soundmark {
namespace {

class ModelFile : public testing::Test {
 protected:
  ModelFile() {
    const Model model = small_model();
    save_models({&model, 1}, path_);
    bytes_ = read_file(path_, 1 << 20);
  }

  const std::string& bytes() const { return bytes_; }

  Model load(const std::string& content) const {
    write_file(path_, content, Durability::cached);
    return load_models(path_)[0];
  }

  std::string replaced(std::string_view from, std::string_view to) const {
    return std::string(bytes_).replace(bytes_.find(from), from.size(), to);
  }

 private:
  TemporaryFolder folder_;
  Path path_ = folder_ / "scenes.model";
  std::string bytes_;
};

TEST_F(ModelFile, ReadsBackWhole) {
  const Model saved = small_model();
  const Model loaded = load(bytes());
  EXPECT_EQ(loaded.labels, saved.labels);
  EXPECT_EQ(loaded.recipe, saved.recipe);
  EXPECT_EQ(loaded.front_end.n_mels, 8);
  EXPECT_EQ(loaded.graph.cost().macs, saved.graph.cost().macs);
  for (const auto& [name, tensor] : saved.tensors)
    EXPECT_EQ(relative_error(loaded.tensors.at(name).values, tensor.values), 0) << name;
}

TEST_F(ModelFile, RefusesEveryTruncation) {
  for (size_t size = 9; size < bytes().size(); size += 7)
    EXPECT_TRUE(refuses([&] { load(bytes().substr(0, size)); }, "cut short")) << size;
}

TEST_F(ModelFile, RefusesAnyFlippedBit) {
  for (size_t at = 0; at < bytes().size(); at += 3) {
    std::string damaged = bytes();
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
    EXPECT_TRUE(refuses([&] { load(damaged); }, "scenes.model")) << at;
  }
}

TEST_F(ModelFile, SaysWhichKindOfFault) {
  EXPECT_TRUE(refuses([&] { load(""); }, "empty"));
  EXPECT_TRUE(refuses([&] { load("RIFF and then some audio"); }, "not a Soundmark model"));
  EXPECT_TRUE(refuses([&] { load(replaced(R"(format\":4)", R"(format\":7)")); }, "newer Soundmark"));
  EXPECT_TRUE(refuses([&] { load(replaced("bus", "car")); }, "checksum"));
  EXPECT_TRUE(refuses([&] { load(replaced("[4,16]", "[9,99]")); }, "impossible"));
  EXPECT_TRUE(refuses([&] { load(replaced("[4,16]", "[4e70]")); }, "whole number"));
}

TEST(WeightCoding, StaysWithinHalfAStepOfEachWeight) {
  const Model model = small_model(NetworkOptions::Kind::residual);
  const TemporaryFolder folder;
  for (const auto& [type, step] : {std::pair(WeightType::fp16, 0x1p-10), std::pair(WeightType::int8, 1 / 127.0)}) {
    save_models({&model, 1}, folder / "small", type);
    const Tensors loaded = load_models(folder / "small")[0].tensors;
    ASSERT_EQ(loaded.size(), model.tensors.size());
    for (const auto& [name, tensor] : model.tensors) {
      const double error = relative_error(loaded.at(name).values, tensor.values);
      EXPECT_LE(error, tensor.shape.size() == 4 ? 0.5001 * step : 0) << name;
      EXPECT_EQ(error > 0, tensor.shape.size() == 4) << name;
    }
  }
}

TEST(WeightCoding, RefusesWhatHalvesCannotHold) {
  const Tensors tensors = {{"a.weight", Tensor::copy_of({1, 2}, std::array{1.0F, 1e5F})}};
  EXPECT_TRUE(refuses([&] { encode_tensors(tensors, WeightType::fp16); }, "beyond the range"));
}

TEST(Ensemble, JoinsLabelsAndLengthensWindows) {
  Model other = small_model();
  other.labels = {"café", "park"};
  other.front_end.window_s = 1;
  const Ensemble ensemble({small_model(), other});
  EXPECT_EQ(ensemble.labels(), (std::vector<std::string>{"bus", "café", "park"}));
  EXPECT_EQ(ensemble.places(other), (std::vector<Index>{1, 2}));
  EXPECT_EQ(ensemble.front_end().window_samples(), 16000);
  EXPECT_EQ(ensemble.front_end().segments_per_window(), 6);
  other.front_end.sample_rate = 8000;
  EXPECT_TRUE(refuses([&] { Ensemble({small_model(), other}); }, "one sample rate"));
}

TEST(Graph, RefusesImpossibleShapesBeforeAllocating) {
  Graph graph;
  const GraphBuilder builder(graph);
  const NodeId input = builder.add(op::Input{{2, 1000, 1000}}, {});
  EXPECT_TRUE(refuses([&] { builder.conv(input, {16000}); }, "too large"));
  EXPECT_TRUE(refuses([&] { builder.dense(input, 3); }, "flattened"));
  EXPECT_TRUE(refuses([&] { builder.max_pool(input, {1001, 1}); }, "does not fit"));
  EXPECT_TRUE(refuses([&] { builder.slice(input, Axis::channels, 1, 2); }, "reaches past"));
  EXPECT_TRUE(refuses([&] { builder.sum(input, 5); }, "does not come before"));
  EXPECT_TRUE(refuses([&] { builder.dense(builder.flatten(input), 1000); }, "parameters"));
}

}  // namespace
}  // namespace soundmark
