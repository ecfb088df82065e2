#include "train/parameters.h"

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include "train/bridge.h"
#include "train/muon.h"

namespace soundmark {

Parameters::Parameters(const Graph& graph, Backend& backend, bool orthogonal) : backend_(backend) {
  const std::vector<NodeId> classifiers = graph.classifiers();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (const WeightSpec& spec : graph.weights(node)) {
      // Muon suits maps between many features: not those from a few channels, nor those to the classes.
      const bool hidden = spec.shape.size() > 1 && spec.shape[1] >= 8 && !std::ranges::binary_search(classifiers, id);
      slots_.push_back({spec, 0, node.as<op::BatchNorm>() != nullptr, orthogonal && hidden});
    }
  }
  std::ranges::stable_sort(slots_, {}, &Slot::orthogonal);
  Index trained = 0;
  Index running = 0;
  for (Slot& slot : slots_) {
    Index& end = slot.spec.trained ? trained : running;
    slot.offset = std::exchange(end, end + round_up(slot.spec.size(), 64));
    if (!slot.orthogonal) elementwise_ = trained;
  }
  const auto zeros = [&](Index size) { return at::zeros({size}, backend.device()); };
  flat_ = {zeros(trained), zeros(trained + tail), zeros(trained), zeros(trained)};
  flat_.compute = flat_.weights.to(backend.precision());
  statistics_ = zeros(running);
}

at::Tensor Parameters::view(const at::Tensor& flat, const Slot& slot) {
  const std::vector<Index>& shape = slot.spec.shape;
  const at::Tensor run = flat.narrow(0, slot.offset, slot.spec.size());
  // cuDNN would otherwise reorder each kernel in every pass.
  if (shape.size() == 4 && !flat.is_cpu())
    return run.view({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2});
  return run.view(shape);
}

NamedTensors Parameters::views(bool with_gradients) const {
  NamedTensors named;
  for (const Slot& slot : slots_) {
    const at::Tensor& trained = slot.full_precision ? flat_.weights : flat_.compute;
    // Each gets a version counter of its own, or updating one layer's statistics would spoil another's for autograd.
    named[slot.spec.name] = view(slot.spec.trained ? trained : statistics_, slot)
                                .variable_data()
                                .requires_grad_(with_gradients && slot.spec.trained);
  }
  return named;
}

void Parameters::take_gradients(const at::Tensor& loss, const NamedTensors& views) const {
  std::vector<const Slot*> trained;
  std::vector<at::Tensor> leaves;
  for (const Slot& slot : slots_) {
    if (!slot.spec.trained) continue;
    trained.push_back(&slot);
    leaves.push_back(views.at(slot.spec.name));
  }
  const std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, leaves);
  // Tensors of one type are copied by one kernel.
  for (const bool full_precision : {false, true}) {
    std::vector<at::Tensor> from;
    std::vector<at::Tensor> to;
    for (size_t i = 0; i < trained.size(); ++i) {
      if (trained[i]->full_precision != full_precision) continue;
      from.push_back(gradients[i]);
      to.push_back(view(flat_.gradients, *trained[i]));
    }
    if (!to.empty()) at::_foreach_copy_(to, from);
  }
}

void Parameters::update(const Update& update) const {
  const auto part = [&](Index offset, Index size) {
    const auto of = [&](const at::Tensor& flat) { return flat.narrow(0, offset, size); };
    return FlatState{of(flat_.weights), of(flat_.gradients), of(flat_.means), of(flat_.squares), of(flat_.compute)};
  };
  backend_.update(update, part(0, elementwise_));
  for (const Slot& slot : slots_) {
    if (slot.orthogonal) muon_update(backend_, update, slot.spec.shape[0], part(slot.offset, slot.spec.size()));
  }
}

void Parameters::for_each_part(bool with_optimizer,
                               const std::function<void(const std::string&, const at::Tensor&)>& visit) const {
  for (const Slot& slot : slots_) {
    visit(slot.spec.name, view(slot.spec.trained ? flat_.weights : statistics_, slot));
    if (!with_optimizer || !slot.spec.trained) continue;
    visit(slot.spec.name + "/mean", view(flat_.means, slot));
    visit(slot.spec.name + "/square", view(flat_.squares, slot));
  }
}

void Parameters::load(const Tensors& tensors) {
  for_each_part(true, [&](const std::string& name, const at::Tensor& part) {
    if (name.find('/') == std::string::npos || tensors.contains(name)) part.copy_(as_torch(tensors.at(name)));
  });
  flat_.compute.copy_(flat_.weights);
}

Tensors Parameters::save(bool with_optimizer) const {
  Tensors tensors;
  for_each_part(with_optimizer,
                [&](const std::string& name, const at::Tensor& part) { tensors[name] = from_torch(part); });
  return tensors;
}

}  // namespace soundmark
