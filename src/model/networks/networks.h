#pragma once

#include "model/graph_builder.h"

namespace soundmark {

struct NetworkOptions {
  enum class Kind { multires, dcnn_bi, cp_mobile, dcase2017_mlp, dcase2018_cnn, residual, two_views };

  Kind kind = Kind::cp_mobile;
  Index width = 32;
  Index resolution_dropout = 0;
  bool bi_alpha = true;
  bool bi_beta = true;
  bool bi_gamma = true;
  bool fade_spectrum = false;

  void declare(Fields& fields);
};

/// The network that `options` describe. Throws InputError if the input does not suit it.
Graph build_network(const NetworkOptions& options, Shape input, Index classes);

/// Each of these adds its layers to a graph that has an input, and ends with the logits.
void multires(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void dcnn_bi(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void cp_mobile(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void dcase2017_mlp(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void dcase2018_cnn(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void residual(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);
void two_views(const GraphBuilder& graph, NodeId input, const NetworkOptions& options, Index classes);

}  // namespace soundmark
