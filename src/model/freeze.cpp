#include "model/freeze.h"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise.h"

namespace soundmark {
namespace {

void fold(const Node& conv, const ChannelAffine& affine, Tensors& tensors) {
  const Tensor weight = tensors.at(conv.name + ".weight");
  const float* bias = conv.as<op::Conv>()->bias ? tensors.at(conv.name + ".bias").data() : nullptr;
  const Tensor folded_weight = Tensor::allocate(weight.shape);
  const Tensor folded_bias = Tensor::allocate({conv.shape.channels});
  const Index size = std::ssize(weight.values) / conv.shape.channels;
  for (Index c = 0; c < conv.shape.channels; ++c) {
    kernels::scale(weight.values.subspan(c * size, size), affine.scale[c], folded_weight.data() + c * size);
    folded_bias.values[c] = (bias ? bias[c] * affine.scale[c] : 0) + affine.shift[c];
  }
  tensors[conv.name + ".weight"] = folded_weight;
  tensors[conv.name + ".bias"] = folded_bias;
}

}  // namespace

ChannelAffine batch_norm_affine(const Node& node, const Tensors& tensors) {
  const auto values = [&](const char* suffix) { return tensors.at(node.name + suffix).values; };
  ChannelAffine affine;
  for (Index c = 0; c < node.shape.channels; ++c) {
    const double variance = std::max(values(".running_var")[c], 0.0F) + node.as<op::BatchNorm>()->epsilon;
    const double scale = values(".weight")[c] / std::sqrt(variance);
    affine.scale.push_back(static_cast<float>(scale));
    affine.shift.push_back(static_cast<float>(values(".bias")[c] - values(".running_mean")[c] * scale));
  }
  return affine;
}

Frozen freeze(const Graph& graph, const Tensors& tensors) {
  Frozen frozen{{}, tensors};
  std::vector<NodeId> renamed(graph.size(), -1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (renamed[id] >= 0) continue;
    Node node = graph[id];
    for (NodeId& input : node.inputs) input = renamed[input];
    if (node.as<op::Dropout>() || node.as<op::GroupDropout>()) {
      renamed[id] = node.inputs[0];
      continue;
    }
    Chain chain(graph, id);
    if (node.as<op::Conv>() && chain.take<op::BatchNorm>()) {
      fold(node, batch_norm_affine(graph[chain.last()], tensors), frozen.tensors);
      std::get<op::Conv>(node.op).bias = true;
    }
    renamed[id] = renamed[chain.last()] = frozen.graph.add(node.name, node.op, node.inputs);
  }
  return frozen;
}

}  // namespace soundmark
