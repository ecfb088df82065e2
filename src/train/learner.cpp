#include "train/learner.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <malloc.h>

#include "base/error.h"
#include "train/feed.h"
#include "train/parameters.h"

namespace soundmark {
namespace {

constexpr Index result_size = 3;

std::unique_ptr<Backend> start_backend(const Resources& resources) {
  // Fresh pages for every large tensor would cost up to a third of a step.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  at::set_num_threads(static_cast<int>(resources.threads.size()));
  std::unique_ptr<Backend> backend = make_backend(resources.device, resources.team.local_rank());
  resources.observer.note(fmt::format("Training on {}.", backend->name()));
  return backend;
}

std::span<float> floats(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

/// Turns LibTorch's failures, which come with a backtrace, into messages that say what to change.
template <class Action>
decltype(auto) explained(Index batch_size, const Action& action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    const std::string_view message = error.what_without_backtrace();
    if (message.find("out of memory") == std::string_view::npos &&
        message.find("allocate memory") == std::string_view::npos) {
      throw Error("LibTorch failed: {}", message);
    }
    throw Error(
        "the device ran out of memory with a batch of {}; lower --batch-size, or free memory that other programs hold",
        batch_size);
  }
}

}  // namespace

struct Learner::State {
  State(const Task& task, const Resources& resources)
      : team(resources.team),
        options(task.recipe.training),
        batch_size(task.recipe.training.batch_size),
        classes(std::ssize(task.model.labels)),
        view_logits(task.model.graph.views()),
        backend(start_backend(resources)),
        interpreter(task.model.graph, *backend),
        parameters(task.model.graph, *backend, options.optimizer == TrainingOptions::Optimizer::muon),
        feed(task, *backend, resources),
        results(at::zeros({backend->device().is_cpu() ? 1 : 64, result_size}, backend->device())) {
    parameters.load(task.model.tensors);
  }

  at::Tensor result_tail() const { return parameters.flat().gradients.narrow(0, -Parameters::tail, result_size); }

  at::Tensor mean_loss(const at::Tensor& logits, const at::Tensor& targets) const {
    at::Tensor labelled = (logits.log_softmax(1) * targets.narrow(1, 0, classes)).sum() / -batch_size;
    if (targets.size(1) == classes) return labelled;
    const double temperature = options.teacher_temperature;
    const at::Tensor taught =
        ((logits / temperature).log_softmax(1) * targets.narrow(1, classes, classes)).sum() / -batch_size;
    // The square keeps the size of the gradient the same at any temperature.
    return labelled * (1 - options.teacher_share) + taught * (options.teacher_share * temperature * temperature);
  }

  void take_gradients() const {
    const Feed::Batch batch = feed.assemble();
    const NamedTensors views = parameters.views(true);
    Interpreter::Values values = interpreter.forward(views, batch.input, batch.keys);
    const at::Tensor logits = values.back().flatten(1);
    at::Tensor loss;
    for (const NodeId view : view_logits) {
      const at::Tensor own = mean_loss(values[view].flatten(1).to(at::kFloat), batch.targets);
      loss = loss.defined() ? (loss + own) / 2 : own;
    }
    // Without lanes, each value can be reused as soon as its gradient is taken.
    if (backend->device().is_cpu()) values.clear();
    parameters.take_gradients(loss, views);
    const at::NoGradGuard no_gradients;
    const at::Tensor accuracy = batch.targets.gather(1, logits.argmax(1, true)).mean();
    result_tail().copy_(at::stack({loss, accuracy, parameters.flat().gradients.slice(0, 0, -Parameters::tail).sum()}));
  }

  /// Through the host's memory, which any MPI can read.
  void sum_over_team(const at::Tensor& tensor) const {
    if (team.size() == 1) return;
    const at::Tensor host =
        tensor.is_cpu() ? tensor : at::empty(tensor.sizes(), at::TensorOptions().pinned_memory(true)).copy_(tensor);
    team.sum(floats(host));
    tensor.copy_(host, true);
  }

  void share_statistics() const {
    sum_over_team(parameters.statistics());
    parameters.statistics().div_(team.size());
  }

  Team team;
  TrainingOptions options;
  Index batch_size;
  Index classes;
  std::vector<NodeId> view_logits;
  std::unique_ptr<Backend> backend;
  Interpreter interpreter;
  Parameters parameters;
  Feed feed;
  at::Tensor results;
  Index pending = 0;
};

Learner::Learner(const Task& task, const Resources& resources)
    : state_(explained(task.recipe.training.batch_size, [&] { return std::make_unique<State>(task, resources); })) {}

Learner::~Learner() = default;

Index Learner::steps_per_epoch() const { return state_->feed.steps_per_epoch(); }

bool Learner::step(Index step, const Update& update) {
  State& s = *state_;
  explained(s.batch_size, [&] {
    s.feed.stage(step);
    s.backend->repeat([&] { s.take_gradients(); });
    s.sum_over_team(s.parameters.flat().gradients);
    Update shared = update;
    shared.gradient_scale /= static_cast<float>(s.team.size());
    s.parameters.update(shared);
    s.results[s.pending++].copy_(s.result_tail());
  });
  return s.pending == s.results.size(0);
}

std::vector<StepResult> Learner::results() {
  State& s = *state_;
  const at::Tensor table = explained(s.batch_size, [&] { return s.results.cpu() / s.team.size(); });
  std::vector<StepResult> results;
  for (const float* row = floats(table).data(); s.pending > 0; --s.pending, row += result_size) {
    results.push_back({row[0], row[1], std::isfinite(row[2])});
  }
  return results;
}

std::vector<float> Learner::logits(const Crops& crops) {
  State& s = *state_;
  const at::NoGradGuard no_gradients;
  const at::Tensor all = at::zeros({crops.size(), s.classes});
  explained(s.batch_size, [&] {
    s.share_statistics();
    const NamedTensors views = s.parameters.views(false);
    for (Index first = s.team.rank() * s.batch_size; first < crops.size(); first += s.team.size() * s.batch_size) {
      const Index count = std::min(s.batch_size, crops.size() - first);
      all.narrow(0, first, count)
          .copy_(s.interpreter.forward(views, s.feed.plain_input(crops.part(first, count)), {}).back().flatten(1));
    }
  });
  s.team.sum(floats(all));
  return {floats(all).begin(), floats(all).end()};
}

Tensors Learner::save(bool with_optimizer) {
  state_->share_statistics();
  return state_->parameters.save(with_optimizer);
}

void Learner::load(const Tensors& tensors) { state_->parameters.load(tensors); }

}  // namespace soundmark
