#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/ops.h"

namespace soundmark {

/// The position of a node in its graph.
using NodeId = Index;

struct Node {
  std::string name;  ///< Unique. Its weights are called `name.weight` and so on.
  Op op;
  std::vector<NodeId> inputs;
  Shape shape;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }
};

/// A tensor that a node owns, and how it starts.
struct WeightSpec {
  std::string name;
  std::vector<Index> shape;
  bool trained = true;  ///< Otherwise it is a running statistic.
  double centre = 0;
  double spread = 0;  ///< It starts uniform within `spread` of `centre`, as in PyTorch.

  Index size() const;
};

struct Cost {
  Index parameters = 0;
  Index macs = 0;  ///< For one example, as the DCASE challenge counts them.
};

/// A network as data: nodes in the order that they run. The first is the input, and the last gives the logits.
class Graph {
 public:
  /// Appends a node. Throws InputError if its inputs do not suit it, or if it passes a limit on size.
  NodeId add(std::string name, Op op, std::vector<NodeId> inputs);

  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  Index size() const { return std::ssize(nodes_); }
  Shape input_shape(const Node& node) const { return nodes_[node.inputs.front()].shape; }

  /// The nodes that take `id` as an input, once for each time that they do.
  const std::vector<NodeId>& users(NodeId id) const { return users_[id]; }

  /// A network that ends in a sum has two views: the terms, which are logits that each learn by a loss of their own.
  /// Any other has one, its last node.
  std::vector<NodeId> views() const;

  /// The layers that map features to the classes, in order.
  std::vector<NodeId> classifiers() const;

  std::vector<WeightSpec> weights(const Node& node) const;
  std::vector<WeightSpec> weights() const;
  Cost cost(const Node& node) const;
  Cost cost() const;

 private:
  std::vector<Node> nodes_;
  std::vector<std::vector<NodeId>> users_;
  Index values_ = 0;
  Index parameters_ = 0;
};

/// Follows a chain of nodes in which each is the only user of the one before, as fusing them requires.
class Chain {
 public:
  Chain(const Graph& graph, NodeId first) : graph_(&graph), last_(first) {}

  NodeId last() const { return last_; }

  /// The op of the next node, if there is just one and it is a `Kind`.
  template <class Kind>
  const Kind* next() const {
    const std::vector<NodeId>& users = graph_->users(last_);
    return users.size() == 1 ? (*graph_)[users[0]].as<Kind>() : nullptr;
  }

  /// The same, and if so moves on to it.
  template <class Kind>
  const Kind* take() {
    const Kind* op = next<Kind>();
    if (op) last_ = graph_->users(last_)[0];
    return op;
  }

  /// Takes a LeakyReLU if one is next, and returns its slope; else 1.
  double take_slope() {
    const auto* activation = take<op::LeakyRelu>();
    return activation ? activation->slope : 1;
  }

  /// If the next node adds a value that comes before the chain's last, moves on to it and returns that value; else -1.
  NodeId take_sum();

 private:
  const Graph* graph_;
  NodeId last_;
};

}  // namespace soundmark
