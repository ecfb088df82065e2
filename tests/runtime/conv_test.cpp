#include "kernels/windows.h"
#include "runtime/direct_conv.h"
#include "runtime/tiled_conv.h"
#include "support/support.h"

namespace soundmark {
namespace {

/// A convolution with random values, and its result by the definition in double precision.
struct Case {
  Case(const op::Conv& op, Shape input, Random& random)
      : conv(op),
        geometry(op, input),
        count(between(1, input.channels == 1 ? 19 : 3, random)),
        in(noise(count * input.size(), random)),
        weights(noise(op.filters * (op.depthwise ? 1 : input.channels) * geometry.taps(), random)),
        bias(noise(op.filters, random)) {}

  kernels::Image input() { return packed_image(in.data(), count, geometry.in); }

  double activated(Index n, Index y, Index x, Index filter) {
    const Index channels = conv.depthwise ? 1 : geometry.in.channels;
    double sum = bias[filter];
    for (Index tap = 0; tap < geometry.taps(); ++tap) {
      const Index row = y * conv.stride.height + tap / conv.kernel.width - (conv.kernel.height - 1) / 2;
      const Index column = x * conv.stride.width + tap % conv.kernel.width - (conv.kernel.width - 1) / 2;
      if (row < 0 || row >= geometry.in.height || column < 0 || column >= geometry.in.width) continue;
      const float* cell = input().at(n, row, column) + (conv.depthwise ? filter : 0);
      for (Index c = 0; c < channels; ++c)
        sum += double{cell[c]} * weights[(filter * channels + c) * geometry.taps() + tap];
    }
    return sum < 0 ? slope * sum : sum;
  }

  Shape pooled(Extent pool) const {
    return {conv.filters, geometry.out.height / pool.height, geometry.out.width / pool.width};
  }

  std::vector<double> expected(Extent pool = {}, bool average = false) {
    const Shape out = pooled(pool);
    std::vector<double> values(count * out.size(), average ? 0 : -HUGE_VAL);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Index cell = i / out.channels;
      for (Index part = 0; part < pool.height * pool.width; ++part) {
        const double value =
            activated(cell / out.cells(), cell / out.width % out.height * pool.height + part / pool.width,
                      cell % out.width * pool.width + part % pool.width, i % out.channels);
        values[i] =
            average ? values[i] + value / static_cast<double>(pool.height * pool.width) : std::max(values[i], value);
      }
    }
    return values;
  }

  static constexpr float slope = 0.25F;
  op::Conv conv;
  ConvGeometry geometry;
  Index count;
  std::vector<float> in;
  std::vector<float> weights;
  std::vector<float> bias;
};

Shape any_input(Random& random) {
  return {random.chance(0.3) ? 1 : between(2, 20, random), between(3, 26, random), between(3, 26, random)};
}

TEST(TiledConv, MatchesTheDefinitionForAnyTiling) {
  for (Index seed = 0; seed < 60; ++seed) {
    Random random("tiled", {seed});
    const auto transform = seed % 2 == 0 ? kernels::Transform::fourier : kernels::Transform::winograd;
    const Index largest = seed % 2 == 0 ? 12 : 6;
    Case c({between(1, seed % 5 == 0 ? 70 : 20, random), {between(2, largest, random), between(2, largest, random)}},
           any_input(random), random);
    const Extent pool{between(1, 3, random), between(1, 3, random)};
    const kernels::Finish finish{c.bias.data(), Case::slope, pool.height, pool.width, random.chance(0.5)};
    const std::vector<double> expected = c.expected(pool, finish.average);
    on_each_target([&] {
      std::vector<TilingChoice> choices = tiling_choices(c.geometry, pool, c.count);
      if (std::ranges::count(choices, transform, &TilingChoice::transform) > 0) {
        std::erase_if(choices, [&](const TilingChoice& choice) { return choice.transform != transform; });
      }
      TilingChoice choice = choices.at(random.below(std::min<Index>(std::ssize(choices), 40)));
      choice.block = between(1, 14, random);
      TiledConv conv(c.geometry, choice);
      const Buffer room(conv.weight_size());
      conv.set_weights(c.weights.data(), room.data());
      std::vector<float> out(expected.size());
      conv.run(c.input(), packed_image(out.data(), c.count, c.pooled(pool)), finish,
               Buffer(conv.scratch_size()).data());
      EXPECT_LT(relative_error(out, expected), 5e-5) << "seed " << seed;
    });
  }
}

TEST(DirectConv, MatchesTheDefinition) {
  for (Index seed = 0; seed < 40; ++seed) {
    Random random("direct", {seed});
    const auto up_to = [&](Index most) { return Extent{between(1, most, random), between(1, most, random)}; };
    Case c({between(1, 80, random), up_to(seed % 3 == 0 ? 1 : 4), up_to(seed % 2 == 0 ? 1 : 3)}, any_input(random),
           random);
    const std::vector<double> expected = c.expected();
    on_each_target([&] {
      DirectConv conv(c.geometry);
      const Buffer room(conv.weight_size());
      conv.set_weights(c.weights.data(), room.data());
      std::vector<float> out(expected.size());
      conv.run(c.input(), packed_image(out.data(), c.count, c.geometry.out), {c.bias.data(), nullptr, Case::slope},
               Buffer(conv.scratch_size()).data());
      EXPECT_LT(relative_error(out, expected), 2e-6) << "seed " << seed;
    });
  }
}

TEST(Depthwise, MatchesTheDefinition) {
  for (Index seed = 0; seed < 30; ++seed) {
    Random random("depthwise", {seed});
    const Shape input{between(1, 40, random), between(1, 9, random), between(1, 9, random)};
    const Extent kernel = seed % 3 == 0 ? Extent{between(1, 5, random), between(1, 5, random)} : Extent{3, 3};
    Case c({input.channels, kernel, {between(1, 3, random), between(1, 3, random)}, true, true}, input, random);
    const std::vector<double> expected = c.expected();
    std::vector<float> by_tap(c.weights.size());
    for (Index i = 0; i < std::ssize(by_tap); ++i)
      by_tap[i] = c.weights[i % input.channels * c.geometry.taps() + i / input.channels];
    on_each_target([&] {
      std::vector<float> out(expected.size());
      kernels::depthwise(c.input(), c.geometry.rows, c.geometry.columns, by_tap.data(), c.bias.data(), Case::slope,
                         packed_image(out.data(), c.count, c.geometry.out));
      EXPECT_LT(relative_error(out, expected), 1e-6) << "seed " << seed;
    });
  }
}

}  // namespace
}  // namespace soundmark
