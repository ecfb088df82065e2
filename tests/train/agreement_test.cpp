// The runtime against the trainer's plain path, on whole networks with random weights.

#include "kernels/layout.h"
#include "model/model.h"
#include "recipe/recipe.h"
#include "runtime/conv_geometry.h"
#include "runtime/plan.h"
#include "support/support.h"
#include "train/bridge.h"
#include "train/interpreter.h"

namespace soundmark {
namespace {

/// Weights large enough that the signal neither dies nor saturates, so that a wrong layer shows in the answer.
Tensors lively_tensors(const Graph& graph) {
  Tensors tensors = initial_tensors(graph, 1);
  for (auto& [name, tensor] : tensors) {
    Random random(name, {});
    for (float& value : tensor.values) {
      value = tensor.shape.size() > 1 ? 2.1F * value : value + static_cast<float>(random.uniform(-0.3, 0.3));
    }
  }
  return tensors;
}

/// For a network with seven outputs.
void expect_agreement(const Graph& graph, Index batch) {
  const Shape input = graph[0].shape;
  const Tensors tensors = lively_tensors(graph);
  Random random("input", {});
  const Tensor cells =
      Tensor::copy_of({batch, input.height, input.width, input.channels}, noise(batch * input.size(), random));
  // Averages over white noise would be alike for all samples.
  for (Index i = 0; i < batch * input.size(); ++i) cells.values[i] *= i < input.size() ? 0.2F : 3.0F;

  Backend plain;
  NamedTensors weights;
  for (const auto& [key, tensor] : tensors) weights[key] = as_torch(tensor);
  const Interpreter::Values values =
      Interpreter(graph, plain).forward(weights, as_torch(cells).permute({0, 3, 1, 2}), {});
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!values[id].defined()) continue;  // it is fused into a later one
    ASSERT_EQ((Shape{values[id].size(1), values[id].size(2), values[id].size(3)}), graph[id].shape) << graph[id].name;
  }
  const at::Tensor expected = values.back().flatten(1);
  ASSERT_GT((expected[0] - expected[1]).abs().max().item<double>(), 1e-3) << "the input must matter";

  ThreadPool threads(2);
  on_each_target([&] {
    const Plan plan(freeze(graph, tensors), batch + 1, threads);
    const Buffer memory(plan.memory_size());
    std::fill_n(memory.data(), memory.size(), NAN);
    const Plan::Run run = plan.start(memory.data(), batch);
    for (Index c = 0; c < input.channels; ++c)
      kernels::copy(packed_image(cells.data(), batch, input).channel_range(c, 1), plan.input(run, c));
    plan.execute(run);
    const at::Tensor logits =
        as_torch(Tensor::copy_of({batch, 7}, {plan.logits(run).data, static_cast<size_t>(batch * 7)}));
    EXPECT_LT((logits.softmax(1) - expected.softmax(1)).abs().max().item<double>(), 1e-4);
    EXPECT_LT(((logits - expected).abs().max() / expected.abs().max()).item<double>(), 1e-4);
  });
}

void expect_agreement(const std::string& name, Shape input, Index batch,
                      const std::vector<std::string>& assignments = {}) {
  SCOPED_TRACE(fmt::format("{} on {}", name, shape_text(input)));
  Recipe recipe = load_recipe(name);
  for (const std::string& assignment : assignments) recipe.set(assignment);
  expect_agreement(build_network(recipe.network, input, 7), batch);
}

NodeId any_layer(const GraphBuilder& graph, NodeId x, Random& random) {
  const Shape in = graph.shape(x);
  const auto up_to = [&](Index most) {
    return Extent{between(1, std::min(most, in.height), random), between(1, std::min(most, in.width), random)};
  };
  const auto axis = static_cast<Axis>(random.below(3));
  const Index length = between(ceil_div(in.*along(axis), 2), in.*along(axis), random);
  const Extent size = up_to(3);
  switch (random.below(10)) {
    case 0: return graph.conv(x, {between(2, 40, random), up_to(7), up_to(2), random.chance(0.5)});
    case 1: return graph.conv(x, {in.channels, size, up_to(3), random.chance(0.5), true});
    case 2: return graph.add(op::Pool{random.chance(0.5), size, up_to(3), {size.height / 2, size.width / 2}}, {x});
    case 3: return graph.add(op::Pool{random.chance(0.5), size, size}, {x});
    case 4: return graph.slice(x, axis, between(0, in.*along(axis) - length, random), length);
    case 5: return graph.concat({x, graph.sigmoid(x)}, axis);
    case 6: return graph.sum(graph.batch_norm(graph.conv(x, {in.channels, size})), x);
    case 7: return graph.leaky_relu(graph.batch_norm(x), 0.3);
    case 8: return graph.sum(graph.add(op::Centre{}, {x}), graph.sigmoid(x));
    default: return graph.leaky_relu(graph.conv(x, {between(2, 40, random), up_to(5)}), 0.1);
  }
}

TEST(Agreement, NetworksOfAnyLayers) {
  for (Index seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random("layers", {seed});
    Graph graph;
    const GraphBuilder builder(graph);
    NodeId x = builder.add(op::Input{{between(1, 5, random), between(8, 30, random), between(8, 30, random)}}, {});
    for (int i = 0; i < 5; ++i) x = any_layer(builder, x, random);
    builder.dense(builder.flatten(x), 7);
    expect_agreement(graph, between(2, 5, random));
  }
}

TEST(Agreement, Multires) {
  expect_agreement("multires", {5, 80, 80}, 2);
  expect_agreement("multires", {1, 64, 53}, 7);
  expect_agreement("multires", {3, 47, 96}, 18, {"network.width=5", "network.resolution_dropout=2"});
}

TEST(Agreement, DcnnBi) {
  expect_agreement("dcnn-bi", {3, 128, 423}, 2);
  expect_agreement("dcnn-bi", {3, 48, 77}, 3, {"network.width=11"});
  for (const char* block : {"alpha", "beta", "gamma"}) {
    expect_agreement("dcnn-bi", {1, 96, 35}, 2, {"network.width=8", fmt::format("network.bi_{}=false", block)});
  }
}

TEST(Agreement, CpMobile) {
  expect_agreement("cp-mobile", {1, 256, 65}, 2);
  expect_agreement("cp-mobile", {3, 61, 30}, 7, {"network.width=21"});
}

TEST(Agreement, ResidualAndTwoViews) {
  expect_agreement("default", {2, 64, 48}, 2, {"network.kind=residual"});
  expect_agreement("default", {2, 128, 48}, 2);
  expect_agreement("default", {3, 61, 30}, 7, {"network.width=11"});
}

// The first example is quiet enough to pass as it is, and the others fade.
TEST(Agreement, Fade) {
  Graph graph;
  const GraphBuilder builder(graph);
  const NodeId x = builder.flatten(builder.add(op::Input{{3, 2, 7}}, {}));
  builder.dense(builder.add(op::Fade{}, {builder.slice(x, Axis::channels, 2, 37)}), 7);
  expect_agreement(graph, 3);
}

TEST(Agreement, DcaseBaselines) {
  expect_agreement("dcase2017-mlp", {1, 40, 5}, 33);
  expect_agreement("dcase2018-cnn", {1, 40, 500}, 2);
  expect_agreement("dcase2018-cnn", {1, 43, 61}, 3, {"network.width=9"});
}

}  // namespace
}  // namespace soundmark
