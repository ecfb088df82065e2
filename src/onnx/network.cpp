#include <stdexcept>

#include "model/freeze.h"
#include "onnx/parts.h"

namespace soundmark::onnx {
namespace {

Integers pair_of(Extent extent) { return {extent.height, extent.width}; }

Index axis_of(Axis axis) { return static_cast<Index>(axis) + 1; }

/// One node of a frozen network in ONNX's operators.
struct Translation {
  Writer& out;
  const Node& node;
  const Tensors& tensors;
  std::vector<Value> in;

  Value weights(const char* suffix) const {
    const Tensor& tensor = tensors.at(node.name + suffix);
    return out.floats(tensor.shape, tensor.values);
  }

  Value in_own_shape(const Value& x) const {
    return out.reshape(x, {0, node.shape.channels, node.shape.height, node.shape.width});
  }

  Value operator()(const op::Conv& conv) const {
    const Extent before = conv.pad_before();
    std::vector<Value> inputs = {in[0], weights(".weight")};
    if (conv.bias) inputs.push_back(weights(".bias"));
    return out.node("Conv", inputs,
                    {{"kernel_shape", pair_of(conv.kernel)},
                     {"strides", pair_of(conv.stride)},
                     {"pads", Integers{before.height, before.width, conv.kernel.height - 1 - before.height,
                                       conv.kernel.width - 1 - before.width}},
                     {"group", conv.depthwise ? conv.filters : 1}});
  }

  Value operator()(const op::Dense& /*op*/) const {
    return in_own_shape(
        out.node("Gemm", {out.node("Flatten", in), weights(".weight"), weights(".bias")}, {{"transB", 1}}));
  }

  Value operator()(const op::CellDense& /*op*/) const {
    return in_own_shape(out.node(
        "MatMul", {out.reshape(in[0], {0, 0, node.shape.cells()}), out.node("Transpose", {weights(".weight")})}));
  }

  Value operator()(const op::BatchNorm& /*op*/) const {
    const ChannelAffine affine = batch_norm_affine(node, tensors);
    const Integers shape = {node.shape.channels, 1, 1};
    return out.node("Add",
                    {out.node("Mul", {in[0], out.floats(shape, affine.scale)}), out.floats(shape, affine.shift)});
  }

  Value operator()(const op::LeakyRelu& op) const {
    return op.slope == 0 ? out.node("Relu", in) : out.node("LeakyRelu", in, {{"alpha", op.slope}});
  }

  Value operator()(const op::Pool& pool) const {
    std::vector<Attribute> attributes = {
        {"kernel_shape", pair_of(pool.size)},
        {"strides", pair_of(pool.stride)},
        {"pads", Integers{pool.pad.height, pool.pad.width, pool.pad.height, pool.pad.width}}};
    if (pool.average) attributes.push_back({"count_include_pad", 1});
    return out.node(pool.average ? "AveragePool" : "MaxPool", in, attributes);
  }

  Value operator()(const op::Centre& /*op*/) const {
    return out.node("Sub", {in[0], out.node("ReduceMean", in, {{"axes", Integers{axis_of(Axis::width)}}})});
  }

  Value operator()(const op::Fade& /*op*/) const {
    const Value squares = out.node("Mul", {in[0], in[0]});
    const Value mean = out.node("ReduceMean", {squares}, {{"axes", Integers{axis_of(Axis::channels)}}});
    const Value share = out.node("Div", {weights(".limit"), out.node("Max", {mean, weights(".limit")})});
    return out.node("Mul", {in[0], out.node("Mul", {share, share})});
  }

  Value operator()(const op::Input& /*op*/) const { return in[0]; }
  Value operator()(const op::Sigmoid& /*op*/) const { return out.node("Sigmoid", in); }
  Value operator()(const op::Concat& op) const { return out.node("Concat", in, {{"axis", axis_of(op.axis)}}); }
  Value operator()(const op::Slice& op) const { return out.slice(in[0], axis_of(op.axis), op.start, op.length); }
  Value operator()(const op::Add& /*op*/) const { return out.node("Add", in); }
  Value operator()(const op::Multiply& /*op*/) const { return out.node("Mul", in); }
  Value operator()(const op::Flatten& /*op*/) const { return in_own_shape(in[0]); }
  Value operator()(const op::Dropout& /*op*/) const { throw std::logic_error("the network is not frozen"); }
  Value operator()(const op::GroupDropout& /*op*/) const { return (*this)(op::Dropout{}); }
};

}  // namespace

Value add_network(Writer& out, const Model& model, const Value& segments) {
  const Frozen frozen = freeze(model.graph, model.tensors);
  std::vector<Value> values;
  for (const Node& node : frozen.graph.nodes()) {
    Translation translation{out, node, frozen.tensors};
    if (values.empty()) translation.in = {segments};
    for (const NodeId input : node.inputs) translation.in.push_back(values[input]);
    values.push_back(std::visit(translation, node.op));
  }
  return values.back();
}

}  // namespace soundmark::onnx
