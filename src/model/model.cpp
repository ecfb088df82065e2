#include "model/model.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "kernels/elementwise.h"
#include "model/freeze.h"

namespace soundmark {
namespace {

constexpr Index most_logits = Index{1} << 26;

std::vector<WeightSpec> tensor_specs(const Graph& graph) {
  std::vector<WeightSpec> specs = graph.weights();
  const std::vector<Index> bands = {graph[0].shape.channels, graph[0].shape.height};
  specs.push_back({input_mean, bands, false, 0});
  specs.push_back({input_scale, bands, false, 1});
  return specs;
}

}  // namespace

void Calibration::declare(Fields& fields) {
  fields.add("temperature", &temperature, {0.01, 100});
  fields.add("threshold", &threshold, {0, 1});
}

Shape segment_shape(const FrontEndOptions& front_end) {
  return {front_end.channels(), front_end.n_mels, front_end.frames_per_segment()};
}

std::vector<float> silence_ceilings(const Model& model) {
  std::vector<float> ceilings(model.front_end.n_mels, static_cast<float>(model.front_end.silence_ceiling()));
  const float* mean = model.tensors.at(input_mean).data();
  const float* scale = model.tensors.at(input_scale).data();
  for (size_t mel = 0; mel < ceilings.size(); ++mel) ceilings[mel] = (ceilings[mel] - mean[mel]) * scale[mel];
  return ceilings;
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
  if (classes * model.front_end.segments_per_window() > most_logits)
    throw InputError("a window may have {} logits", most_logits);
  for (const WeightSpec& spec : tensor_specs(model.graph)) {
    const auto found = model.tensors.find(spec.name);
    if (found == model.tensors.end() || found->second.shape != spec.shape) {
      throw InputError("it lacks a tensor {} of shape {}", spec.name, spec.shape);
    }
    if (std::isinf(kernels::peak(found->second.values))) throw InputError("its tensor {} is not finite", spec.name);
  }
}

Model frozen_model(Model model) {
  const Frozen frozen = freeze(model.graph, model.tensors);
  model.graph = frozen.graph;
  model.tensors.clear();
  for (const WeightSpec& spec : tensor_specs(model.graph)) model.tensors[spec.name] = frozen.tensors.at(spec.name);
  return model;
}

}  // namespace soundmark
