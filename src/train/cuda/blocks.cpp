#include "train/cuda/blocks.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <c10/cuda/CUDAStream.h>

#include "runtime/conv_geometry.h"
#include "train/cuda/kernels.h"
#include "train/custom_gradient.h"

namespace soundmark::cuda {
namespace {

/// Folding can multiply a tensor's size by eight, and the kernels count in 32 bits.
constexpr Index most_values = Index{1} << 30;

cudaStream_t stream() { return c10::cuda::getCurrentCUDAStream(); }

int narrow(Index value) { return static_cast<int>(value); }
Pair pair_of(Extent extent) { return {narrow(extent.height), narrow(extent.width)}; }
Dims dims(Index count, Index height, Index width, Index channels) {
  return {narrow(count), narrow(height), narrow(width), narrow(channels)};
}
Dims dims_of(const at::Tensor& x) { return dims(x.size(0), x.size(2), x.size(3), x.size(1)); }
Index size_of(const Dims& d) { return Index{d.count} * d.height * d.width * d.channels; }

void* address(const at::Tensor& x) { return x.defined() ? x.data_ptr() : nullptr; }
float* floats(const at::Tensor& x) { return x.data_ptr<float>(); }

at::Tensor new_image(const Dims& d, const at::Tensor& like) {
  return at::empty({d.count, d.channels, d.height, d.width}, like.options(), at::MemoryFormat::ChannelsLast);
}

at::Tensor new_sums(at::IntArrayRef sizes, const at::Tensor& like) {
  return at::zeros(sizes, like.options().dtype(at::kFloat));
}

/// The values of `x` without its history, packed with channels last, and aligned for loads of eight.
at::Tensor packed(const at::Tensor& x) {
  if (!x.defined()) return x;
  const bool usable = x.is_contiguous(at::MemoryFormat::ChannelsLast) && x.storage_offset() % 8 == 0;
  return usable ? x.detach() : new_image(dims_of(x), x).copy_(x.detach());
}

Extent choose_fold(const ConvGeometry& geometry) {
  const Extent stride{geometry.rows.stride, geometry.columns.stride};
  const Index channels = geometry.in.channels;
  if (geometry.is_strided() || geometry.taps() < 25 || channels > 16) return stride;
  if (channels > 1) return {2, 2};
  return geometry.rows.size > geometry.columns.size ? Extent{4, 2} : Extent{2, 4};
}

Folding plan_folding(const ConvGeometry& g, Index count) {
  const Extent fold = choose_fold(g);
  const Extent phases{fold.height / g.rows.stride, fold.width / g.columns.stride};
  const Extent kernel{ceil_div(g.rows.size + fold.height - g.rows.stride, fold.height),
                      ceil_div(g.columns.size + fold.width - g.columns.stride, fold.width)};
  const Extent out{ceil_div(g.out.height, phases.height), ceil_div(g.out.width, phases.width)};
  const Index channels = round_up(fold.height * fold.width * g.in.channels, 8);
  const Index filters = phases.height * phases.width * g.out.channels;
  return {.in = dims(count, g.in.height, g.in.width, g.in.channels),
          .weights = dims(g.out.channels, g.rows.size, g.columns.size, g.in.channels),
          .pad = pair_of({g.rows.pad, g.columns.pad}),
          .stride = pair_of({g.rows.stride, g.columns.stride}),
          .fold = pair_of(fold),
          .phases = pair_of(phases),
          .folded_in = dims(count, out.height + kernel.height - 1, out.width + kernel.width - 1, channels),
          .folded_weights = dims(filters, kernel.height, kernel.width, channels),
          .folded_out = dims(count, out.height, out.width, filters)};
}

using Move = void (*)(const Folding&, const void*, void*, cudaStream_t);

at::Tensor folded(const Folding& folding, const at::Tensor& x, const Dims& to, Move there, Move back) {
  const at::Tensor result = new_image(to, x);
  there(folding, address(packed(x)), address(result), stream());
  return with_gradient(result, {x}, [=, from = dims_of(x)](const at::Tensor& gradient) {
    std::vector<at::Tensor> unfolded = {new_image(from, gradient)};
    back(folding, address(packed(gradient)), address(unfolded[0]), stream());
    return unfolded;
  });
}

at::Tensor finished(const Finish& finish, const at::Tensor& sums, const at::Tensor& bias) {
  const at::Tensor out = new_image(finish.out, sums);
  const at::Tensor winners = at::empty({out.numel()}, out.options().dtype(at::kByte));
  finish_forward(finish, address(packed(sums)), address(bias), address(out), winners.data_ptr<uint8_t>(), stream());
  return with_gradient(out, {sums, bias}, [=](const at::Tensor& gradient) {
    const at::Tensor to_sums = new_image(finish.sums, out);
    if (out.numel() * finish.pool.height * finish.pool.width != to_sums.numel()) to_sums.zero_();
    const at::Tensor to_bias = new_sums({finish.out.channels}, out);
    finish_backward(finish, address(packed(gradient)), address(out), winners.data_ptr<uint8_t>(), address(to_sums),
                    floats(to_bias), stream());
    return std::vector<at::Tensor>{to_sums, to_bias.to(out.scalar_type())};
  });
}

bool is_own_depthwise(const op::Conv& conv) {
  return conv.kernel == Extent{3, 3} && conv.filters % 8 == 0 && conv.filters <= most_channels / 2 &&
         std::max(conv.stride.height, conv.stride.width) <= 2;
}

/// Without weights, it averages.
at::Tensor depthwise(const ConvGeometry& geometry, const at::Tensor& x, const at::Tensor& weight) {
  const at::Tensor in = packed(x);
  const at::Tensor taps = weight.defined() ? weight.detach().contiguous() : weight;
  const Depthwise conv{dims_of(x), dims(x.size(0), geometry.out.height, geometry.out.width, x.size(1)),
                       pair_of({geometry.rows.stride, geometry.columns.stride}), address(taps)};
  const at::Tensor out = new_image(conv.out, x);
  depthwise_forward(conv, address(in), address(out), stream());
  return with_gradient(out, {x, weight}, [=](const at::Tensor& gradient) {
    const at::Tensor to_input = new_image(conv.in, in);
    Depthwise own = conv;
    own.weights = address(taps);  // named here, so that the function keeps them
    const at::Tensor to_weight = new_sums({in.size(1), 1, 3, 3}, in);
    depthwise_backward(own, address(in), address(packed(gradient)), address(to_input), floats(to_weight), stream());
    return std::vector<at::Tensor>{to_input, to_weight.to(in.scalar_type())};
  });
}

}  // namespace

at::Tensor conv_block(const ConvBlock& block, const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  const op::Conv& conv = block.conv;
  const ConvGeometry geometry(conv, {x.size(1), x.size(2), x.size(3)});
  const Folding folding = plan_folding(geometry, x.size(0));
  const bool odd = conv.kernel.height % 2 == 1 && conv.kernel.width % 2 == 1;
  const bool folds = !conv.depthwise && (!odd || x.size(1) < 8 || folding.phases.height > 1);
  if ((conv.depthwise && !is_own_depthwise(conv)) || !fits_a_block(conv.filters) ||
      block.pool.height * block.pool.width > 256 ||
      std::max(size_of(folding.folded_in), size_of(folding.folded_out)) > most_values) {
    return {};
  }
  at::Tensor sums;
  if (conv.depthwise) {
    sums = depthwise(geometry, x, weight);
  } else if (folds) {
    sums = at::conv2d(folded(folding, x, folding.folded_in, fold_input, unfold_input_gradient),
                      folded(folding, weight, folding.folded_weights, fold_weights, unfold_weight_gradient));
  } else {
    sums =
        at::conv2d(x, weight, {}, {conv.stride.height, conv.stride.width}, {geometry.rows.pad, geometry.columns.pad});
  }
  if (sums.size(1) == conv.filters && block.pool == Extent{} && block.slope == 1 && !bias.defined()) return sums;
  const Dims out =
      dims(x.size(0), geometry.out.height / block.pool.height, geometry.out.width / block.pool.width, conv.filters);
  return finished(
      {dims_of(sums), folds ? folding.phases : Pair{}, pair_of(block.pool), out, static_cast<float>(block.slope)}, sums,
      bias);
}

at::Tensor pool(const op::Pool& pool, const at::Tensor& x) {
  const op::Conv conv{x.size(1), pool.size, pool.stride};
  if (!pool.average || pool.pad != Extent{1, 1} || !is_own_depthwise(conv) || x.numel() > most_values) return {};
  return depthwise({conv, {x.size(1), x.size(2), x.size(3)}}, x, {});
}

at::Tensor norm_block(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                      const at::Tensor& addend) {
  const Index channels = x.size(1);
  if (!fits_a_block(channels) || x.numel() > most_values) return {};
  const at::Tensor in = packed(x);
  const at::Tensor added = packed(addend);
  // Rows 0 to 3 are for the two directions' sums, so that one kernel clears them all. The rest holds the channels.
  const at::Tensor table = new_sums({4 + sizeof(NormChannel) / sizeof(float), channels}, x);
  const Norm norm{dims_of(x),
                  pair_of(block.pool),
                  static_cast<float>(block.slope),
                  static_cast<float>(block.epsilon),
                  address(in),
                  address(added),
                  reinterpret_cast<NormChannel*>(floats(table) + 4 * channels)};
  const at::Tensor out =
      new_image(dims(x.size(0), x.size(2) / block.pool.height, x.size(3) / block.pool.width, channels), x);
  norm_forward(norm, floats(weights.weight), floats(weights.bias), floats(weights.running_mean),
               floats(weights.running_var), floats(table), address(out), stream());
  const bool to_input = x.requires_grad() || addend.defined();
  return with_gradient(out, {x, weights.weight, weights.bias, addend}, [=](const at::Tensor& gradient) {
    std::vector<at::Tensor> to = {to_input ? new_image(norm.dims, in) : at::Tensor(),
                                  at::empty({channels}, table.options()), at::empty({channels}, table.options()),
                                  added.defined() ? new_image(norm.dims, in) : at::Tensor()};
    norm_backward(norm, address(packed(gradient)), floats(table) + 2 * channels, floats(to[1]), floats(to[2]),
                  address(to[0]), address(to[3]), stream());
    return to;
  });
}

}  // namespace soundmark::cuda
