#include "model/graph_builder.h"

#include <fmt/format.h>

#include <algorithm>

namespace soundmark {

GraphBuilder GraphBuilder::scope(std::string_view name) const {
  return GraphBuilder(*graph_, fmt::format("{}{}.", prefix_, name));
}

GraphBuilder GraphBuilder::scope(std::string_view name, Index number) const {
  return scope(fmt::format("{}{}", name, number));
}

NodeId GraphBuilder::add(const Op& op, std::vector<NodeId> inputs) const {
  const std::string stem = fmt::format("{}{}", prefix_, op_name(op));
  std::string name = stem;
  for (int n = 2; std::ranges::count(graph_->nodes(), name, &Node::name) > 0; ++n) name = fmt::format("{}{}", stem, n);
  return graph_->add(name, op, std::move(inputs));
}

}  // namespace soundmark
