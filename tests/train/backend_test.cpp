// Each tuned block, with its gradients, against the plain ATen path in double precision.

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include "support/support.h"
#include "train/backend.h"
#include "train/bridge.h"

namespace soundmark {
namespace {

using Inputs = std::vector<at::Tensor>;

/// Values that bfloat16 holds exactly, so that all backends start alike.
at::Tensor any_tensor(const std::vector<Index>& shape, Random& random) {
  const Tensor tensor = Tensor::allocate(shape);
  for (float& value : tensor.values) value = static_cast<float>(random.normal());
  return as_torch(tensor).to(at::kBFloat16).to(at::kDouble);
}

struct Block {
  Inputs inputs;
  std::function<Inputs(Backend&, const Inputs&)> run;  ///< The output, and then anything else to compare.
  bool float_vectors = false;                          ///< Its vectors stay in single precision on any backend.
};

/// The results, and then the gradient for each input.
Inputs differentiate(Backend& backend, const Block& block, at::ScalarType precision) {
  Inputs leaves;
  for (const at::Tensor& input : block.inputs) {
    const at::ScalarType type =
        block.float_vectors && input.dim() == 1 && precision != at::kDouble ? at::kFloat : precision;
    const bool channels_last = input.dim() == 4 && (leaves.empty() || !backend.device().is_cpu());
    leaves.push_back(input
                         .to(backend.device(), type, false, true,
                             channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous)
                         .requires_grad_());
  }
  Inputs results = block.run(backend, leaves);
  Random random("gradient", {});
  const at::Tensor direction = any_tensor(results[0].sizes().vec(), random).to(results[0].options());
  for (const at::Tensor& gradient : torch::autograd::grad({results[0]}, leaves, {direction}))
    results.push_back(gradient);
  for (at::Tensor& result : results) result = result.detach().to(at::kCPU, at::kDouble);
  return results;
}

class Tuned : public testing::TestWithParam<DeviceChoice::Kind> {
 protected:
  void SetUp() override {
    std::string why_not;
    if (GetParam() == DeviceChoice::Kind::cuda && !make_cuda_backend({}, 0, why_not)) GTEST_SKIP() << why_not;
    at::set_num_threads(3);
  }

  /// Rounding can flip a maximum or a sign, which moves a gradient and does not just blur it. `flips` allows for that
  /// in bfloat16, where it is common.
  static void compare(const Block& block, bool flips) {
    Backend plain;
    const Inputs expected = differentiate(plain, block, at::kDouble);
    const auto check = [&] {
      const std::unique_ptr<Backend> tuned = make_backend({GetParam()}, 0);
      const Inputs actual = differentiate(*tuned, block, tuned->precision());
      for (size_t i = 0; i < expected.size(); ++i) {
        const double rough = flips && i > 0 ? 0.12 : 0.01;
        ASSERT_EQ(actual[i].sizes(), expected[i].sizes());
        EXPECT_LT(((actual[i] - expected[i]).norm() / expected[i].norm()).item<double>(),
                  tuned->precision() == at::kFloat ? 1e-4 : rough)
            << "result " << i;
      }
    };
    GetParam() == DeviceChoice::Kind::cpu ? on_each_target(check) : check();
  }

  static void compare_conv(const ConvBlock& block, Index count, Shape in, Random& random) {
    const op::Conv& conv = block.conv;
    SCOPED_TRACE(fmt::format("{} of {} to {} by {} x {}", count, shape_text(in), conv.filters, conv.kernel.height,
                             conv.kernel.width));
    Inputs inputs = {
        any_tensor({count, in.channels, in.height, in.width}, random),
        any_tensor({conv.filters, conv.depthwise ? 1 : in.channels, conv.kernel.height, conv.kernel.width}, random)};
    if (conv.bias) inputs.push_back(any_tensor({conv.filters}, random));
    const auto run = [&](Backend& backend, const Inputs& x) {
      return Inputs{backend.conv(block, x[0], x[1], conv.bias ? x[2] : at::Tensor())};
    };
    compare({inputs, run}, block.pool != Extent{} || block.slope != 1);
  }
};

TEST_P(Tuned, LayersOfTheNetworks) {
  Random random("layers", {});
  for (const bool finished : {false, true}) {
    const auto block = [&](Index filters, Extent kernel, Extent pool) {
      return finished ? ConvBlock{{filters, kernel, {}, true}, pool, 0.3} : ConvBlock{{filters, kernel}};
    };
    compare_conv(block(16, {10, 23}, {2, 2}), 2, {1, 40, 44}, random);
    compare_conv(block(16, {21, 10}, {2, 2}), 19, {1, 25, 13}, random);
    compare_conv(block(32, {5, 11}, {2, 2}), 4, {16, 20, 20}, random);
    compare_conv(block(64, {3, 5}, {2, 2}), 3, {32, 10, 10}, random);
    compare_conv(block(128, {4, 2}, {5, 1}), 7, {64, 10, 10}, random);
  }
  compare_conv({{32, {3, 3}}}, 2, {3, 16, 53}, random);
  compare_conv({{8, {5, 5}}}, 2, {3, 16, 53}, random);
  compare_conv({{80, {3, 3}}}, 4, {40, 16, 45}, random);
  compare_conv({{8, {3, 3}, {2, 2}}}, 3, {1, 32, 33}, random);
  compare_conv({{56, {1, 1}}}, 5, {120, 16, 9}, random);
}

TEST_P(Tuned, ConvolutionsOfAnyShape) {
  for (Index seed = 0; seed < 24; ++seed) {
    Random random("conv", {seed});
    const auto up_to = [&](Index most) { return Extent{between(1, most, random), between(1, most, random)}; };
    const op::Conv conv{between(2, 40, random), up_to(8), up_to(seed % 3 == 0 ? 2 : 1), random.chance(0.5)};
    const ConvBlock block{conv, up_to(seed % 2 == 0 ? 3 : 1), random.pick<double>({0, 0.3, 1})};
    compare_conv(block, between(2, 5, random), {between(1, 20, random), between(8, 22, random), between(8, 22, random)},
                 random);
  }
}

TEST_P(Tuned, DepthwiseConvolutions) {
  for (Index seed = 0; seed < 12; ++seed) {
    Random random("depthwise", {seed});
    const Index channels = seed < 8 ? 8 * between(1, 15, random) : between(2, 30, random);
    compare_conv({{channels, {3, 3}, {1 + seed % 2, 1 + seed / 2 % 2}, false, true}}, between(1, 4, random),
                 {channels, between(1, 12, random), between(1, 12, random)}, random);
  }
}

TEST_P(Tuned, DenseLayers) {
  for (Index seed = 0; seed < 8; ++seed) {
    Random random("dense", {seed});
    const Index inputs = between(1, 300, random);
    const Index outputs = between(2, 90, random);
    const auto run = [](Backend& backend, const Inputs& x) { return Inputs{backend.dense(x[0], x[1], x[2])}; };
    compare({{any_tensor({1 + seed * seed * 3, inputs}, random), any_tensor({outputs, inputs}, random),
              any_tensor({outputs}, random)},
             run},
            false);
  }
}

TEST_P(Tuned, AveragePoolsThatOverlap) {
  Random random("pool", {});
  for (const Extent stride : {Extent{1, 2}, Extent{2, 1}, Extent{3, 3}}) {
    const auto run = [&](Backend& backend, const Inputs& x) {
      return Inputs{backend.pool({true, {3, 3}, stride, {1, 1}}, x[0])};
    };
    compare({{any_tensor({3, 32, 10, 17}, random)}, run}, false);
  }
}

TEST_P(Tuned, BatchNormWithWhatFollowsIt) {
  for (Index seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random("norm", {seed});
    const Index channels = seed % 2 == 0 ? 8 * between(1, 20, random) : between(1, 35, random);
    const std::vector<Index> shape = {between(2, 5, random), channels, between(6, 19, random), between(6, 19, random)};
    const NormBlock block{1e-5, random.pick<double>({0, 0.3, 1}),
                          seed % 4 < 2 ? Extent{} : Extent{2, between(1, 4, random)}};
    const bool adds = seed % 3 == 0;
    Inputs inputs = {(any_tensor(shape, random) + 8).to(at::kBFloat16).to(at::kDouble), any_tensor({channels}, random),
                     any_tensor({channels}, random)};
    if (adds) inputs.push_back(any_tensor(shape, random));
    const auto run = [&](Backend& backend, const Inputs& x) {
      const NormWeights weights{x[1], x[2], at::zeros({channels}, x[1].options()),
                                at::zeros({channels}, x[1].options())};
      // Part of the rows, as each of DCNN-bi's paths takes.
      const auto part = [&](const at::Tensor& whole) { return seed % 5 == 0 ? whole.narrow(2, 1, 4) : whole; };
      return Inputs{backend.norm(block, part(x[0]), weights, adds ? part(x[3]) : at::Tensor(), true),
                    weights.running_mean, weights.running_var};
    };
    compare({inputs, run, true}, false);
  }
}

TEST_P(Tuned, StacksOfConvolutionsAndNorms) {
  for (Index seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random("stacks", {seed});
    const Index channels = seed % 2 == 0 ? 8 * between(1, 4, random) : between(1, 20, random);
    const Index wide = 8 * between(1, 5, random);
    const std::vector<Index> shape = {between(2, 9, random), channels, between(8, 20, random), between(8, 20, random)};
    const std::vector<op::Conv> convs = {{wide, {1 + 2 * (seed % 3), 1 + 2 * (seed % 3)}},
                                         {wide, {3, 3}, {}, false, seed % 4 < 2},
                                         {channels},
                                         {wide, {3, 3}, {1 + seed % 2, 1}}};
    // The norms' weights are one input, since some have a gradient of nearly zero.
    Inputs inputs = {any_tensor(shape, random), any_tensor({320}, random)};
    for (Index in = channels; const op::Conv& conv : convs) {
      inputs.push_back(
          any_tensor({conv.filters, conv.depthwise ? 1 : in, conv.kernel.height, conv.kernel.width}, random));
      in = conv.filters;
    }
    // The third unit adds the stack's own input, or another value.
    if (seed % 3 == 0) inputs.push_back(any_tensor(shape, random));
    const auto run = [&](Backend& backend, const Inputs& x) {
      std::vector<Unit> units;
      for (Index k = 0; k < std::ssize(convs); ++k) {
        const auto vector = [&](Index part) { return x[1].narrow(0, 40 * (2 * k + part), convs[k].filters).clone(); };
        const at::Tensor zeros = at::zeros({convs[k].filters}, x[1].options());
        // Among so many values, rounding flips a sign now and then. At this slope that hardly moves a gradient.
        units.push_back({convs[k], x[2 + k], {1e-5, 0.995}, {vector(0), vector(1), zeros, zeros.clone()}});
      }
      units[2].addend = seed % 3 == 0 ? x.back() : x[0];
      units[2].norm.pool = {2, 1 + seed % 2};
      return Inputs{backend.stack(units, x[0], true), units[3].weights.running_mean, units[3].weights.running_var};
    };
    compare({inputs, run, true}, true);
  }
}

// As in the default recipe's spectrum view.
TEST_P(Tuned, UnitsOnOneCell) {
  Random random("one cell", {});
  for (const Index filters : {256, 15}) {
    const auto run = [&](Backend& backend, const Inputs& x) {
      const at::Tensor zeros = at::zeros({filters}, x[2].options());
      const Unit unit{{filters}, x[1], {1e-5}, {x[2], x[3], zeros, zeros.clone()}};
      return Inputs{backend.stack({&unit, 1}, x[0], true), unit.weights.running_mean, unit.weights.running_var};
    };
    const Inputs inputs = {any_tensor({64, 256, 1, 1}, random), any_tensor({filters, 256, 1, 1}, random),
                           any_tensor({filters}, random), any_tensor({filters}, random)};
    compare({inputs, run, true}, false);
  }
}

TEST_P(Tuned, MixedCells) {
  Random random("cells", {});
  const auto run = [](Backend& backend, const Inputs& x) { return Inputs{backend.mix_cells(x[0], x[1])}; };
  compare({{any_tensor({3, 21, 5, 7}, random), any_tensor({35, 35}, random)}, run}, false);
}

TEST_P(Tuned, RandomNumbersAreUniformAndTheSameOnEveryDevice) {
  const at::Tensor keys = at::zeros({64}, at::kLong).add(1).cumsum(0);
  const std::unique_ptr<Backend> tuned = make_backend({GetParam()}, 0);
  const at::Tensor values = tuned->uniform(keys.to(tuned->device()), 5, 4001).cpu();
  EXPECT_TRUE(values.equal(Backend().uniform(keys, 5, 4001)));
  EXPECT_LT(values.abs().max().item<double>(), 1);
  EXPECT_NEAR(values.mean().item<double>(), 0, 0.005);
  EXPECT_NEAR(values.square().mean().item<double>(), 1.0 / 3, 0.003);
  for (const at::Tensor& other : {values.roll(1, 0), values.roll(1, 1), Backend().uniform(keys, 6, 4001)}) {
    EXPECT_NEAR((values * other).mean().item<double>(), 0, 0.003);
  }
}

INSTANTIATE_TEST_SUITE_P(, Tuned, testing::Values(DeviceChoice::Kind::cpu, DeviceChoice::Kind::cuda),
                         [](const auto& test) { return test.param == DeviceChoice::Kind::cpu ? "cpu" : "cuda"; });

}  // namespace
}  // namespace soundmark
