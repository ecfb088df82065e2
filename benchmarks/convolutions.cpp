// Times the likeliest tilings of each convolution in a network, beside their estimated cost and a direct convolution.
// Usage: bench_convolutions multires|dcnn-bi

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/stopwatch.h"
#include "model/networks/networks.h"
#include "runtime/direct_conv.h"
#include "runtime/tiled_conv.h"

namespace soundmark {
namespace {

Buffer noise(Index size) {
  Buffer buffer(size);
  Random random("noise", {size});
  std::generate_n(buffer.data(), size, [&] { return static_cast<float>(random.uniform(-1, 1)); });
  return buffer;
}

/// The best time of `conv`, in microseconds for a sample. Copies take turns, so that weights come from far, as in use.
template <class Conv, class Finish>
double microseconds(const std::function<Conv()>& make, const ConvGeometry& geometry, Shape pooled, const Finish& finish,
                    Index batch) {
  const Buffer weights = noise(geometry.out.channels * geometry.in.channels * geometry.taps());
  const Buffer in = noise(batch * geometry.in.size());
  const Buffer out(batch * pooled.size());
  std::vector<Conv> copies(20, make());
  const Buffer room(std::ssize(copies) * Scratch::room(copies[0].weight_size()));
  Scratch rooms(room.data());
  for (Conv& conv : copies) conv.set_weights(weights.data(), rooms.take(conv.weight_size()));
  const Buffer scratch(copies[0].scratch_size());
  double best = 1e9;
  for (int round = 0; round < 2; ++round) {
    const Stopwatch watch;
    for (const Conv& conv : copies) {
      conv.run(packed_image(in.data(), batch, geometry.in), packed_image(out.data(), batch, pooled), finish,
               scratch.data());
    }
    best = std::min(best, watch.seconds());
  }
  return best * 1e6 / static_cast<double>(batch * std::ssize(copies));
}

void compare(const ConvGeometry& geometry, const op::Pool& pool, Index batch) {
  const Shape pooled{geometry.out.channels, geometry.out.height / pool.size.height,
                     geometry.out.width / pool.size.width};
  const kernels::Finish finish{nullptr, 0, pool.size.height, pool.size.width, pool.average};
  fmt::print("  direct {:8.1f} us\n", microseconds<DirectConv>([&] { return DirectConv(geometry); }, geometry,
                                                               geometry.out, DirectConv::Finish{}, batch));
  const std::vector<TilingChoice> choices = tiling_choices(geometry, pool.size, batch);
  for (size_t i = 0; i < std::min<size_t>(choices.size(), 24); i += 1 + i / 3) {
    TilingChoice choice = choices[i];
    fmt::print("  {} {:2} x {:2}, {:4.0f} k cycles:",
               choice.transform == kernels::Transform::fourier ? "fourier " : "winograd", choice.rows.size,
               choice.columns.size, choice.cycles / 1e3);
    for (const Index block : {choice.block, ceil_div(choice.block, 2), 2 * choice.block, 4 * choice.block}) {
      choice.block = block;
      fmt::print("  {:6.1f} us in {:2}s",
                 microseconds<TiledConv>([&] { return TiledConv(geometry, choice); }, geometry, pooled, finish, batch),
                 block);
    }
    fmt::print("\n");
  }
}

void compare_all(bool dual_path) {
  const Graph graph = dual_path ? build_network({.kind = NetworkOptions::Kind::dcnn_bi}, {3, 128, 423}, 10)
                                : build_network({.kind = NetworkOptions::Kind::multires, .width = 16}, {1, 80, 80}, 10);
  std::set<std::string> seen;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto* conv = graph[id].as<op::Conv>();
    if (conv == nullptr || conv->kernel == Extent{}) continue;
    const ConvGeometry geometry(*conv, graph.input_shape(graph[id]));
    const std::string title = fmt::format("{} to {} by {} x {}", shape_text(geometry.in), conv->filters,
                                          conv->kernel.height, conv->kernel.width);
    if (!seen.insert(title).second) continue;
    fmt::print("{}\n", title);
    Chain chain(graph, id);
    chain.take<op::BatchNorm>();
    chain.take<op::LeakyRelu>();
    const auto* pool = chain.take<op::Pool>();
    compare(geometry, pool != nullptr ? *pool : op::Pool{}, dual_path ? 1 : 10);
  }
}

}  // namespace
}  // namespace soundmark

int main(int argc, char** argv) { soundmark::compare_all(argc > 1 && std::string_view(argv[1]) == "dcnn-bi"); }
