// ONNX's protocol buffers, written directly. libonnx would bring a second protobuf into the trainer beside LibTorch's,
// and its loading time into every command.

#pragma once

#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/numbers.h"

namespace soundmark::onnx {

/// The name of a tensor in the graph.
using Value = std::string;
using Integers = std::vector<Index>;

struct Attribute {
  std::string_view name;
  std::variant<Index, double, Integers, std::string_view> value;
};

/// Builds one model of opset 17. Equal constants and nodes are written once, so members with one front end share it.
class Writer {
 public:
  /// Floats of batch x `shape`.
  Value input(const std::string& name, const Integers& shape);
  void output(const std::string& name, const Value& value, const Integers& shape);

  Value floats(const Integers& shape, std::span<const float> values);
  Value integers(const Integers& shape, const Integers& values);
  Value number(double value);
  Value list(const Integers& values) { return integers({std::ssize(values)}, values); }

  Value node(std::string_view op, const std::vector<Value>& inputs, const std::vector<Attribute>& attributes = {});

  /// A 0 keeps that size of `value`, and -1 takes what is left.
  Value reshape(const Value& value, const Integers& shape) { return node("Reshape", {value, list(shape)}); }
  Value slice(const Value& value, Index axis, Index start, Index length);

  void describe(std::string_view key, std::string_view text);

  std::string bytes(std::string_view description) const;

 private:
  Value constant(const Integers& shape, Index type, std::string_view bytes);
  Value add_once(std::string_view stem, int graph_field, int name_field, const std::string& definition);

  std::string graph_;
  std::string metadata_;
  std::map<std::string, Value> values_;  ///< By the hash of their definitions.
};

}  // namespace soundmark::onnx
