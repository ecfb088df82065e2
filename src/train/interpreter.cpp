#include "train/interpreter.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>

#include <algorithm>

#include "base/overloaded.h"

namespace soundmark {
namespace {

Index dimension(Axis axis) { return static_cast<Index>(axis) + 1; }

Extent take_pool(Chain& chain, bool average) {
  const auto* pool = chain.next<op::Pool>();
  return pool && pool->average == average && pool->is_tiling() ? chain.take<op::Pool>()->size : Extent{};
}

struct NormNodes {
  const Node* node;
  NormBlock block;
  NodeId addend = -1;
};

/// Takes what follows the batch norm at the chain's end. The layer runs in the place of `first`, so it can only add a
/// value from before that, which joins `inputs`. The sum of the views stays apart, since the loss reads its terms.
NormNodes take_norm(const Graph& graph, Chain& chain, NodeId first, std::vector<NodeId>& inputs) {
  NormNodes norm{&graph[chain.last()]};
  Chain summed = chain;
  if (const NodeId addend = summed.take_sum(); addend >= 0 && addend < first && summed.last() < graph.size() - 1) {
    chain = summed;
    inputs.push_back(norm.addend = addend);
  }
  norm.block = {norm.node->as<op::BatchNorm>()->epsilon, chain.take_slope(), take_pool(chain, true)};
  return norm;
}

using UnitNodes = std::pair<const Node*, NormNodes>;

/// As many units as follow each other from the convolution at the chain's end.
std::vector<UnitNodes> take_units(const Graph& graph, Chain& chain, std::vector<NodeId>& inputs) {
  const NodeId first = chain.last();
  std::vector<UnitNodes> units;
  Chain ahead = chain;
  do {
    const Node& conv = graph[ahead.last()];
    if (conv.as<op::Conv>()->bias || !ahead.take<op::BatchNorm>()) break;
    units.emplace_back(&conv, take_norm(graph, ahead, first, inputs));
    chain = ahead;
  } while (ahead.take<op::Conv>());
  return units;
}

}  // namespace

/// What the layers of one forward pass read.
struct Interpreter::Pass {
  bool training() const { return keys.defined(); }
  const at::Tensor& input(const Node& node, size_t which = 0) const { return values[node.inputs[which]]; }
  at::Tensor weight(const Node& node, const char* suffix) const {
    const auto found = weights.find(node.name + suffix);
    return found == weights.end() ? at::Tensor() : found->second;
  }

  NormWeights norm_weights(const Node& node) const {
    return {weight(node, ".weight"), weight(node, ".bias"), weight(node, ".running_mean"),
            weight(node, ".running_var")};
  }
  at::Tensor value(NodeId id) const { return id < 0 ? at::Tensor() : values[id]; }

  const NamedTensors& weights;
  const at::Tensor& keys;
  Values& values;
};

Interpreter::Interpreter(const Graph& graph, Backend& backend) : graph_(graph), backend_(backend) {
  std::map<NodeId, size_t> layer_of;
  std::vector<bool> fused(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (fused[id]) continue;
    std::vector<NodeId> inputs = graph[id].inputs;
    Layer layer = lower(id, inputs);
    for (NodeId part = id; part != layer.turn.node;) fused[part = graph.users(part)[0]] = true;
    assign_lane(layer, inputs, layer_of);
    layers_.push_back(std::move(layer));
  }
  // The logits are handed back to the caller's lane.
  Layer last{{graph.size() - 1}, [](const Pass& pass) { return pass.values.back(); }};
  layers_[layer_of[last.turn.node]].turn.awaited = true;
  last.turn.awaits = {last.turn.node};
  layers_.push_back(std::move(last));
}

// A layer continues the lane that ends at one of its inputs, or else opens a new one.
void Interpreter::assign_lane(Layer& layer, const std::vector<NodeId>& inputs, std::map<NodeId, size_t>& layer_of) {
  const auto lane = std::ranges::find_first_of(lane_ends_, inputs);
  layer.turn.lane = lane - lane_ends_.begin();
  if (lane == lane_ends_.end()) lane_ends_.emplace_back();
  lane_ends_[layer.turn.lane] = layer.turn.node;
  for (const NodeId input : inputs) {
    Turn& source = layers_[layer_of[input]].turn;
    if (source.lane == layer.turn.lane) continue;
    source.awaited = true;
    layer.turn.awaits.push_back(input);
  }
  layer_of[layer.turn.node] = layers_.size();
}

Interpreter::Layer Interpreter::lower(NodeId id, std::vector<NodeId>& inputs) const {
  using Run = std::function<at::Tensor(const Pass&)>;
  const Node& node = graph_[id];
  Backend& backend = backend_;
  Chain chain(graph_, id);

  const auto conv = [&](const op::Conv& op) -> Run {
    if (const std::vector<UnitNodes> nodes = take_units(graph_, chain, inputs); !nodes.empty()) {
      return [&, nodes](const Pass& p) {
        std::vector<Unit> units;
        for (const auto& [own, normed] : nodes) {
          units.push_back({*own->as<op::Conv>(), p.weight(*own, ".weight"), normed.block, p.norm_weights(*normed.node),
                           p.value(normed.addend)});
        }
        return backend.stack(units, p.input(node), p.training());
      };
    }
    ConvBlock block{op, take_pool(chain, false)};
    block.slope = chain.take_slope();
    return [&, block](const Pass& p) {
      return backend.conv(block, p.input(node), p.weight(node, ".weight"), p.weight(node, ".bias"));
    };
  };
  const auto norm = [&](const op::BatchNorm& /*op*/) -> Run {
    return [&, own = take_norm(graph_, chain, id, inputs)](const Pass& p) {
      return backend.norm(own.block, p.input(node), p.norm_weights(node), p.value(own.addend), p.training());
    };
  };
  const auto dense = [&](const op::Dense& /*op*/) -> Run {
    return [&](const Pass& p) {
      return backend.dense(p.input(node).flatten(1), p.weight(node, ".weight"), p.weight(node, ".bias"))
          .unsqueeze(2)
          .unsqueeze(3);
    };
  };
  const auto cell_dense = [&](const op::CellDense& /*op*/) -> Run {
    return [&](const Pass& p) { return backend.mix_cells(p.input(node), p.weight(node, ".weight")); };
  };
  const auto dropout = [&](const op::Dropout& op) -> Run {
    return [&, id](const Pass& p) {
      const at::Tensor& x = p.input(node);
      if (!p.training()) return x;
      const at::Tensor kept = backend.uniform(p.keys, id, node.shape.size()).gt(2 * op.rate - 1);
      return x * kept.view({-1, x.size(2), x.size(3), x.size(1)}).permute({0, 3, 1, 2}) * (1 / (1 - op.rate));
    };
  };
  const auto group_dropout = [&](const op::GroupDropout& op) -> Run {
    return [&, id](const Pass& p) {
      const at::Tensor& x = p.input(node);
      if (!p.training()) return x;
      const at::Tensor kept = backend.uniform(p.keys, id, op.groups).argsort(int64_t{1}).ge(op.dropped);
      const double scale = static_cast<double>(op.groups) / static_cast<double>(op.groups - op.dropped);
      return (x.reshape({x.size(0), op.groups, -1}) * kept.unsqueeze(2) * scale).view(x.sizes());
    };
  };
  const auto fade = [&](const op::Fade& /*op*/) -> Run {
    return [&](const Pass& p) {
      const at::Tensor excess = p.input(node).square().mean(dimension(Axis::channels), true) / p.weight(node, ".limit");
      return p.input(node) / excess.clamp_min(1).square();
    };
  };
  const auto concat = [&](const op::Concat& op) -> Run {
    return [&](const Pass& p) {
      std::vector<at::Tensor> parts(node.inputs.size());
      for (size_t i = 0; i < parts.size(); ++i) parts[i] = p.input(node, i);
      return at::cat(parts, dimension(op.axis));
    };
  };
  Run run = std::visit(
      Overloaded{
          conv, norm, dense, cell_dense, dropout, group_dropout, fade, concat,
          [&](const op::Input&) -> Run { return [](const Pass& p) { return p.values[0]; }; },
          [&](const op::LeakyRelu& op) -> Run {
            return [&](const Pass& p) { return activate(p.input(node), op.slope); };
          },
          [&](const op::Sigmoid&) -> Run { return [&](const Pass& p) { return p.input(node).sigmoid(); }; },
          [&](const op::Pool& op) -> Run { return [&](const Pass& p) { return backend.pool(op, p.input(node)); }; },
          [&](const op::Centre&) -> Run {
            return [&](const Pass& p) { return p.input(node) - p.input(node).mean(dimension(Axis::width), true); };
          },
          [&](const op::Slice& op) -> Run {
            return [&](const Pass& p) { return p.input(node).narrow(dimension(op.axis), op.start, op.length); };
          },
          [&](const op::Add&) -> Run { return [&](const Pass& p) { return p.input(node) + p.input(node, 1); }; },
          [&](const op::Multiply&) -> Run { return [&](const Pass& p) { return p.input(node) * p.input(node, 1); }; },
          [&](const op::Flatten&) -> Run {
            return [&](const Pass& p) { return p.input(node).reshape({-1, node.shape.channels, 1, 1}); };
          }},
      node.op);
  return {{chain.last()}, std::move(run)};
}

Interpreter::Values Interpreter::forward(const NamedTensors& weights, const at::Tensor& input,
                                         const at::Tensor& keys) const {
  Values values(graph_.size());
  values[0] = input;
  const Pass pass{weights, keys, values};
  for (const Layer& layer : layers_) backend_.take_turn(layer.turn, [&] { values[layer.turn.node] = layer.run(pass); });
  return values;
}

}  // namespace soundmark
