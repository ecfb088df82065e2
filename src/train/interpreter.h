#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/graph.h"
#include "train/backend.h"

namespace soundmark {

using NamedTensors = std::map<std::string, at::Tensor>;

/// Runs a graph on a backend, as blocks that it can fuse. Autograd gives the gradients.
class Interpreter {
 public:
  /// The values of all nodes. Lanes read each other's, so keep them until the gradients have been taken.
  using Values = std::vector<at::Tensor>;

  /// Both must outlive the interpreter.
  Interpreter(const Graph& graph, Backend& backend);

  /// The last value is the logits, batch x classes x 1 x 1. `keys`, one for each example, choose what dropout drops;
  /// if they are undefined, the network predicts and does not train.
  Values forward(const NamedTensors& weights, const at::Tensor& input, const at::Tensor& keys) const;

 private:
  struct Pass;
  struct Layer {
    Turn turn;  ///< Its node is the last of those that are fused.
    std::function<at::Tensor(const Pass&)> run;
  };

  Layer lower(NodeId id, std::vector<NodeId>& inputs) const;
  void assign_lane(Layer& layer, const std::vector<NodeId>& inputs, std::map<NodeId, size_t>& layer_of);

  const Graph& graph_;
  Backend& backend_;
  std::vector<Layer> layers_;
  std::vector<NodeId> lane_ends_;
};

}  // namespace soundmark
