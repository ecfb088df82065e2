#include "runtime/plan.h"

#include <algorithm>
#include <memory>

#include "kernels/elementwise.h"
#include "kernels/layout.h"
#include "kernels/windows.h"
#include "runtime/arena.h"
#include "runtime/direct_conv.h"
#include "runtime/tiled_conv.h"

namespace soundmark {

using kernels::Image;
using Run = Plan::Run;

namespace {

Image part_of(const Image& image, Axis axis, Index start, Index length) {
  if (axis == Axis::channels) return image.channel_range(start, length);
  return axis == Axis::height ? image.rows(start, length) : image.columns(start, length);
}

Index stride_along(const Plan::Value& value, Axis axis) {
  if (axis == Axis::channels) return value.channel_stride;
  return axis == Axis::height ? value.layout.row_stride : value.layout.column_stride;
}

float take_slope(Chain& chain) { return static_cast<float>(chain.take_slope()); }

}  // namespace

/// Turns each node, with those that fuse into it, into a step.
class Planner {
 public:
  Planner(Plan& plan, const Frozen& network) : plan_(plan), graph_(network.graph), tensors_(network.tensors) {}

  void build(ThreadPool& threads) {
    value_of_.assign(graph_.size(), -1);
    for (id_ = 0; id_ < graph_.size(); id_++) {
      if (value_of_[id_] < 0) std::visit([this](const auto& op) { this->lower(op); }, node().op);
    }
    id_ = graph_.size() - 1;
    plan_.output_ = use(id_);
    const std::vector<Index> offsets = place_tenancies(tenancies_);
    for (size_t i = 0; i < plan_.values_.size(); ++i) {
      plan_.values_[i].offset += offsets[tenancy_of_[i]];
      plan_.values_size_ = std::max(plan_.values_size_, offsets[tenancy_of_[i]] + tenancies_[tenancy_of_[i]].size);
    }
    plan_.weights_.grow(weights_size_);
    threads.for_each(std::ssize(packing_), [&](Index i) { packing_[i](); });
  }

 private:
  const Node& node() const { return graph_[id_]; }
  Index now() const { return std::ssize(plan_.steps_); }
  const Tensor& tensor(const char* suffix) const { return tensors_.at(node().name + suffix); }

  /// The value of `id`, which is kept until the step that is being made.
  Index use(NodeId id) {
    tenancies_[tenancy_of_[value_of_[id]]].last_step = now();
    return value_of_[id];
  }

  /// New memory for the value of the nodes from the present one to `last`.
  Index make(NodeId last) {
    const Shape shape = graph_[last].shape;
    // The spare vector lets a value be the right operand of a product.
    tenancies_.push_back({Scratch::room(plan_.batch_ * shape.size()) + 16, now(), now()});
    return define(last, {0, packed_image(nullptr, plan_.batch_, shape)}, std::ssize(tenancies_) - 1);
  }

  Index define(NodeId last, const Plan::Value& value, Index tenancy) {
    plan_.values_.push_back(value);
    tenancy_of_.push_back(tenancy);
    const Index made = std::ssize(plan_.values_) - 1;
    for (NodeId id = id_; id != last; id = graph_.users(id)[0]) value_of_[id] = made;
    return value_of_[last] = made;
  }

  void add_step(std::function<void(const Run&)> run, Index scratch = 0) {
    plan_.steps_.push_back({node().name, std::move(run)});
    plan_.scratch_size_ = std::max(plan_.scratch_size_, scratch);
  }

  template <class Conv>
  void pack_later(const std::shared_ptr<Conv>& conv) {
    packing_.emplace_back([this, conv, weights = tensor(".weight"), offset = weights_size_] {
      conv->set_weights(weights.data(), plan_.weights_.data() + offset);
    });
    weights_size_ += Scratch::room(conv->weight_size());
  }

  /// A step that maps the node's one input to its output.
  template <class Kernel>
  void map(const Kernel& kernel, Index scratch = 0) {
    add_step([kernel, in = use(node().inputs[0]), out = make(id_)](const Run& r) { kernel(r[in], r[out], r.scratch); },
             scratch);
  }

  /// Channels that are only ever read one by one lie apart, so that each is read without the others.
  void lower(const op::Input& op) {
    Plan::Value& input = plan_.values_[make(id_)];
    const auto takes_one_channel = [&](NodeId user) {
      const auto* slice = graph_[user].as<op::Slice>();
      return slice && slice->axis == Axis::channels && slice->length == 1;
    };
    if (!std::ranges::all_of(graph_.users(id_), takes_one_channel)) return;
    input.layout = packed_image(nullptr, plan_.batch_, {1, op.shape.height, op.shape.width});
    input.channel_stride = input.layout.cells();
  }
  static void lower(const op::Dropout& /*op*/) { throw std::logic_error("the network is not frozen"); }
  static void lower(const op::GroupDropout& /*op*/) { lower(op::Dropout{}); }
  void lower(const op::Dense& dense) { lower(op::Conv{.filters = dense.outputs, .bias = true}); }

  void lower(const op::Conv& conv) {
    const ConvGeometry geometry(conv, graph_.input_shape(node()));
    const Tensor bias = conv.bias ? tensor(".bias").clone() : Tensor{};
    if (conv.depthwise) {
      lower_depthwise(geometry, bias);
    } else if (!lower_tiled(geometry, bias, true) && !lower_tiled(geometry, bias, false)) {
      lower_direct(geometry, bias);
    }
  }

  void lower_depthwise(const ConvGeometry& geometry, const Tensor& bias) {
    const Index channels = geometry.in.channels;
    const Tensor weights = Tensor::allocate({geometry.taps(), channels});
    kernels::transpose(tensor(".weight").data(), geometry.taps(), channels, geometry.taps(), weights.data(), channels);
    Chain chain(graph_, id_);
    const float slope = take_slope(chain);
    add_step([=, in = use(node().inputs[0]), out = make(chain.last())](const Run& r) {
      kernels::depthwise(r[in], geometry.rows, geometry.columns, weights.data(), bias.data(), slope, r[out]);
    });
  }

  bool lower_tiled(const ConvGeometry& geometry, const Tensor& bias, bool with_pool) {
    Chain chain(graph_, id_);
    kernels::Finish finish{.slope = take_slope(chain)};
    if (const auto* pool = chain.next<op::Pool>(); with_pool && pool && pool->is_tiling()) {
      chain.take<op::Pool>();
      finish.pool_height = pool->size.height;
      finish.pool_width = pool->size.width;
      finish.average = pool->average;
      if (!pool->average && finish.slope == 1) finish.slope = take_slope(chain);
    }
    const auto choice = choose_tiling(geometry, {finish.pool_height, finish.pool_width}, plan_.batch_);
    if (!choice) return false;
    const auto conv = std::make_shared<TiledConv>(geometry, *choice);
    pack_later(conv);
    finish.bias = bias.data();
    add_step([conv, finish, owner = bias.owner, in = use(node().inputs[0]),
              out = make(chain.last())](const Run& r) { conv->run(r[in], r[out], finish, r.scratch); },
             conv->scratch_size());
    return true;
  }

  void lower_direct(const ConvGeometry& geometry, const Tensor& bias) {
    Chain chain(graph_, id_);
    NodeId other = chain.take_sum();
    // The product reads the addend with the output's strides, which a slice does not have.
    if (other >= 0 && graph_[other].as<op::Slice>()) {
      chain = Chain(graph_, id_);
      other = -1;
    }
    const Index addend = other < 0 ? -1 : use(other);
    const float slope = take_slope(chain);
    const auto conv = std::make_shared<DirectConv>(geometry);
    pack_later(conv);
    add_step(
        [=, in = use(node().inputs[0]), out = make(chain.last())](const Run& r) {
          conv->run(r[in], r[out], {bias.data(), addend < 0 ? nullptr : r[addend].data, slope}, r.scratch);
        },
        conv->scratch_size());
  }

  void lower(const op::CellDense& /*op*/) {
    const Shape shape = node().shape;
    map(
        [shape, weights = tensor(".weight").clone()](const Image& in, const Image& out, float* scratch) {
          for (Index n = 0; n < in.count; ++n) {
            kernels::copy(in.samples(n, 1), packed_image(scratch, 1, shape));
            kernels::multiply({.rows = shape.cells(),
                               .depth = shape.cells(),
                               .columns = shape.channels,
                               .a = {weights.data(), shape.cells()},
                               .b = {scratch, shape.channels, kernels::panel_width(false)},
                               .c = {out.at(n, 0, 0), shape.channels}});
          }
        },
        shape.size() + 16);
  }

  void lower(const op::BatchNorm& /*op*/) {
    map([affine = batch_norm_affine(node(), tensors_)](const Image& in, const Image& out, float*) {
      kernels::scale_and_shift(in, affine.scale.data(), affine.shift.data(), out);
    });
  }

  void lower(const op::LeakyRelu& op) {
    map([op](const Image& in, const Image& out, float*) {
      kernels::leaky_relu(in, static_cast<float>(op.slope), out);
    });
  }

  void lower(const op::Sigmoid& /*op*/) {
    map([](const Image& in, const Image& out, float*) { kernels::sigmoid(in, out); });
  }

  void lower(const op::Pool& op) {
    map([op](const Image& in, const Image& out, float*) {
      kernels::pool(in, {op.size.height, op.stride.height, op.pad.height},
                    {op.size.width, op.stride.width, op.pad.width}, op.average, out);
    });
  }

  void lower(const op::Centre& /*op*/) {
    map([](const Image& in, const Image& out, float*) { kernels::centre_rows(in, out); });
  }

  void lower(const op::Fade& /*op*/) {
    map([limit = double{tensor(".limit").values[0]}](const Image& in, const Image& out, float*) {
      for (Index n = 0; n < in.count; ++n) {
        const std::span<const float> values(in.at(n, 0, 0), in.channels);
        const double share =
            limit / std::max(kernels::sum_of_squares(values) / static_cast<double>(in.channels), limit);
        kernels::scale(values, static_cast<float>(share * share), out.at(n, 0, 0));
      }
    });
  }

  void lower(const op::Flatten& /*op*/) {
    map([](const Image& in, const Image& out, float*) {
      for (Index n = 0; n < in.count; ++n) {
        const Image rows = in.is_flat() ? Image{nullptr, 1, 1, in.height * in.width} : in;
        for (Index y = 0; y < rows.height; ++y) {
          kernels::transpose(in.at(n, y, 0), in.column_stride, rows.width, in.channels, out.at(n, 0, 0) + y * in.width,
                             in.height * in.width);
        }
      }
    });
  }

  void lower(const op::Add& /*op*/) { lower_binary(kernels::add); }
  void lower(const op::Multiply& /*op*/) { lower_binary(kernels::multiply); }

  void lower_binary(void (*kernel)(const Image&, const Image&, const Image&)) {
    add_step([kernel, a = use(node().inputs[0]), b = use(node().inputs[1]), out = make(id_)](const Run& r) {
      kernel(r[a], r[b], r[out]);
    });
  }

  void lower(const op::Concat& op) {
    std::vector<std::pair<Index, Index>> parts;
    for (const NodeId input : node().inputs) parts.emplace_back(use(input), graph_[input].shape.*along(op.axis));
    add_step([op, parts, out = make(id_)](const Run& r) {
      Index start = 0;
      for (const auto& [value, length] : parts) {
        kernels::copy(r[value], part_of(r[out], op.axis, start, length));
        start += length;
      }
    });
  }

  /// A slice is a view, and takes no step.
  void lower(const op::Slice& op) {
    const Index whole = use(node().inputs[0]);
    const Plan::Value value = plan_.values_[whole];
    define(id_, {value.offset + op.start * stride_along(value, op.axis), part_of(value.layout, op.axis, 0, op.length)},
           tenancy_of_[whole]);
  }

  Plan& plan_;
  const Graph& graph_;
  const Tensors& tensors_;
  NodeId id_ = 0;
  std::vector<Index> value_of_;    ///< For each node.
  std::vector<Index> tenancy_of_;  ///< For each value.
  std::vector<Tenancy> tenancies_;
  std::vector<std::function<void()>> packing_;
  Index weights_size_ = 0;
};

Image Run::operator[](Index value) const {
  Image image = plan->values_[value].layout;
  image.data = memory + plan->values_[value].offset;
  image.count = count;
  return image;
}

Plan::Plan(const Frozen& network, Index batch, ThreadPool& threads) : batch_(batch) {
  Planner(*this, network).build(threads);
}

Image Plan::input(const Run& run, Index channel) const {
  return run[0].channel_range(channel * values_[0].channel_stride, 1);
}

void Plan::execute(const Run& run) const {
  for (const Step& step : steps_) step.run(run);
}

}  // namespace soundmark
