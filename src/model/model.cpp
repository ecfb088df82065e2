#include "model/model.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "kernels/elementwise.h"
#include "model/tensor_file.h"

namespace soundmark {
namespace {

constexpr FileKind model_file{"model", 1};

std::vector<WeightSpec> tensor_specs(const Graph& graph) {
  std::vector<WeightSpec> specs = graph.weights();
  const std::vector<Index> bands = {graph[0].shape.channels, graph[0].shape.height};
  specs.push_back({input_mean, bands, false, 0});
  specs.push_back({input_scale, bands, false, 1});
  return specs;
}

Json graph_json(const Graph& graph) {
  Json nodes = Json::array();
  for (Node node : graph.nodes()) {
    nodes.push_back({{"name", node.name},
                     {"op", op_name(node.op)},
                     {"inputs", node.inputs},
                     {"settings", op_fields(node.op).json()}});
  }
  return nodes;
}

Graph read_graph(const Json& nodes) {
  Graph graph;
  for (const Json& node : nodes) {
    Op op = op_named(node.at("op").get<std::string>());
    op_fields(op).read(node.at("settings"), Fields::Missing::refuse);
    graph.add(node.at("name"), op, node.at("inputs").get<std::vector<NodeId>>());
  }
  return graph;
}

void check_consistent(const Model& model) {
  model.front_end.check();
  const Index classes = std::ssize(model.labels);
  if (classes < 2 || classes > most_classes ||
      std::ssize(std::set(model.labels.begin(), model.labels.end())) != classes) {
    throw InputError("it must have 2 to {} different labels", most_classes);
  }
  if (model.graph.size() < 2 || model.graph[0].shape != segment_shape(model.front_end) ||
      model.graph.nodes().back().shape != Shape{classes}) {
    throw InputError("its network does not lead from its front end to its {} labels", classes);
  }
  for (const WeightSpec& spec : tensor_specs(model.graph)) {
    const auto found = model.tensors.find(spec.name);
    if (found == model.tensors.end() || found->second.shape != spec.shape) {
      throw InputError("it lacks a tensor {} of shape {}", spec.name, spec.shape);
    }
    if (std::isinf(kernels::peak(found->second.values))) throw InputError("its tensor {} is not finite", spec.name);
  }
}

}  // namespace

Shape segment_shape(const FrontEndOptions& front_end) {
  return {front_end.channels(), front_end.n_mels, front_end.frames_per_segment()};
}

Tensors initial_tensors(const Graph& graph, Index seed) {
  Tensors tensors;
  for (const WeightSpec& spec : tensor_specs(graph)) {
    Random random(spec.name, {seed});
    tensors[spec.name] = Tensor::allocate(spec.shape);
    for (float& value : tensors[spec.name].values)
      value = static_cast<float>(spec.centre + spec.spread * random.uniform(-1, 1));
  }
  return tensors;
}

void save_model(const Model& model, const Path& path) {
  concerning(fmt::format("{} is not written", path), [&] { check_consistent(model); });
  FrontEndOptions front_end = model.front_end;
  const Json document = {{"labels", model.labels},           {"front_end", Fields::of(front_end).json()},
                         {"graph", graph_json(model.graph)}, {"recipe", model.recipe},
                         {"devices", model.devices},         {"fingerprint", model.fingerprint}};
  save_tensor_file(path, model_file, document, model.tensors);
}

Model load_model(const Path& path) {
  Model model;
  load_tensor_file(path, model_file, [&](const Json& document, Tensors& tensors) {
    Fields::of(model.front_end).read(document.at("front_end"), Fields::Missing::refuse);
    model.graph = read_graph(document.at("graph"));
    document.at("labels").get_to(model.labels);
    document.at("recipe").get_to(model.recipe);
    document.at("devices").get_to(model.devices);
    document.at("fingerprint").get_to(model.fingerprint);
    model.tensors = std::move(tensors);
    check_consistent(model);
  });
  return model;
}

}  // namespace soundmark
