#include "onnx/writer.h"

#include <array>

#include "base/files.h"
#include "base/hash.h"
#include "base/overloaded.h"

namespace soundmark::onnx {
namespace {

// The numbers of onnx.proto.
enum ModelField {
  model_ir_version = 1,
  model_producer = 2,
  model_doc = 6,
  model_graph = 7,
  model_opset = 8,
  model_metadata = 14
};
enum GraphField { graph_node = 1, graph_name = 2, graph_initializer = 5, graph_input = 11, graph_output = 12 };
enum NodeField { node_input = 1, node_output = 2, node_op = 4, node_attribute = 5 };
enum AttributeField {
  attribute_name = 1,
  attribute_float = 2,
  attribute_int = 3,
  attribute_string = 4,
  attribute_ints = 8,
  attribute_type = 20
};
enum AttributeType { is_float = 1, is_int = 2, is_string = 3, is_ints = 7 };
enum TensorField { tensor_dims = 1, tensor_type = 2, tensor_name = 8, tensor_raw = 9 };
enum DataType { float_data = 1, int64_data = 7 };

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(int number, Index value) { return varint(number << 3) + varint(value); }

std::string field(int number, std::string_view bytes) {
  return (varint(number << 3 | 2) + varint(bytes.size())).append(bytes);
}

std::string repeated(int number, const Integers& values) {
  std::string bytes;
  for (const Index value : values) bytes += field(number, value);
  return bytes;
}

std::string attribute_bytes(const Attribute& attribute) {
  const auto real = [](double value) {
    return field(attribute_type, is_float) +
           varint(attribute_float << 3 | 5).append(bytes_of(std::array{static_cast<float>(value)}));
  };
  return field(attribute_name, attribute.name) +
         std::visit(
             Overloaded{real, [](Index value) { return field(attribute_type, is_int) + field(attribute_int, value); },
                        [](const Integers& values) {
                          return field(attribute_type, is_ints) + repeated(attribute_ints, values);
                        },
                        [](std::string_view text) {
                          return field(attribute_type, is_string) + field(attribute_string, text);
                        }},
             attribute.value);
}

std::string node_bytes(std::string_view op, const std::vector<Value>& inputs,
                       const std::vector<Attribute>& attributes) {
  std::string bytes = field(node_op, op);
  for (const Value& input : inputs) bytes += field(node_input, input);
  for (const Attribute& attribute : attributes) bytes += field(node_attribute, attribute_bytes(attribute));
  return bytes;
}

/// ValueInfo{name, Type{Tensor{element, Shape{Dimension{value or name}...}}}}
std::string value_info(std::string_view name, const Integers& shape) {
  std::string dimensions = field(1, field(2, "batch"));
  for (const Index size : shape) dimensions += field(1, field(1, size));
  return field(1, name) + field(2, field(1, field(1, float_data) + field(2, dimensions)));
}

}  // namespace

Value Writer::input(const std::string& name, const Integers& shape) {
  graph_ += field(graph_input, value_info(name, shape));
  return name;
}

void Writer::output(const std::string& name, const Value& value, const Integers& shape) {
  graph_ += field(graph_node, field(node_output, name) + node_bytes("Identity", {value}, {}));
  graph_ += field(graph_output, value_info(name, shape));
}

Value Writer::add_once(std::string_view stem, int graph_field, int name_field, const std::string& definition) {
  const auto [known, fresh] = values_.try_emplace(hash_text(definition), fmt::format("{}{}", stem, values_.size()));
  if (fresh) graph_ += field(graph_field, field(name_field, known->second) + definition);
  return known->second;
}

Value Writer::constant(const Integers& shape, Index type, std::string_view bytes) {
  return add_once("constant", graph_initializer, tensor_name,
                  repeated(tensor_dims, shape) + field(tensor_type, type) + field(tensor_raw, bytes));
}

Value Writer::floats(const Integers& shape, std::span<const float> values) {
  return constant(shape, float_data, bytes_of(values));
}

Value Writer::integers(const Integers& shape, const Integers& values) {
  return constant(shape, int64_data, bytes_of(values));
}

Value Writer::number(double value) { return floats({}, std::array{static_cast<float>(value)}); }

Value Writer::node(std::string_view op, const std::vector<Value>& inputs, const std::vector<Attribute>& attributes) {
  return add_once(op, graph_node, node_output, node_bytes(op, inputs, attributes));
}

Value Writer::slice(const Value& value, Index axis, Index start, Index length) {
  return node("Slice", {value, list({start}), list({start + length}), list({axis})});
}

void Writer::describe(std::string_view key, std::string_view text) {
  metadata_ += field(model_metadata, field(1, key) + field(2, text));
}

std::string Writer::bytes(std::string_view description) const {
  return field(model_ir_version, 8) + field(model_producer, "soundmark") + field(model_doc, description) +
         field(model_opset, field(2, 17)) + field(model_graph, field(graph_name, "soundmark") + graph_) + metadata_;
}

}  // namespace soundmark::onnx
