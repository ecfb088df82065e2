#include "train/loop.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "kernels/elementwise.h"
#include "runtime/scores.h"
#include "train/learner.h"
#include "train/optimizer.h"

namespace soundmark {
namespace {

class Loop {
 public:
  Loop(const Task& task, const Resources& resources, const CheckpointOptions& checkpoints, Checkpoint start)
      : task_(task),
        resources_(resources),
        checkpoints_(checkpoints),
        learner_(task, resources),
        schedule_(task.recipe.training, learner_.steps_per_epoch()),
        validation_(spread_crops(task.recipe.front_end, task.stocks, task.training_count)),
        now_(std::move(start)),
        saved_step_(now_.step) {
    if (now_.step > 0) learner_.load(std::exchange(now_.state, {}));
  }

  LoopResult run() && {
    const Index total = schedule_.total_steps();
    while (now_.step < total && !schedule_.stops_early(now_.plateau)) {
      const double rate = schedule_.rate(now_.step, now_.plateau);
      const bool due = learner_.step(now_.step, optimizer_update(task_.recipe.training, now_.step, rate));
      ++now_.step;
      const bool epoch_ends = now_.step % learner_.steps_per_epoch() == 0 || now_.step == total;
      if (!due && !epoch_ends) continue;
      collect();
      if (epoch_ends) end_epoch(rate);
      resources_.observer.progress("Training", now_.step, schedule_.stops_early(now_.plateau) ? now_.step : total,
                                   status());
      if (now_.step < total && resources_.team.any(since_saved_.seconds() >= checkpoints_.every_s)) save();
    }
    std::optional<double> speed;
    if (const Index steps = seen_ - warm_after_; warm_after_ > 0 && steps > 0) {
      speed = static_cast<double>(steps * task_.recipe.training.batch_size * resources_.team.size()) /
              since_warm_.seconds();
    }
    return {now_.best.empty() ? finite(learner_.save(false)) : now_.best, now_.history, speed};
  }

 private:
  [[noreturn]] void diverged(Index step, std::string_view what) const {
    const std::string kept =
        saved_step_ > 0 ? fmt::format("; {} still holds step {}", checkpoints_.path, saved_step_) : "";
    throw Error("training stopped at step {}: {} is not finite. Lower --learning-rate, which is {}{}", step, what,
                task_.recipe.training.learning_rate, kept);
  }

  Tensors finite(Tensors tensors) const {
    for (const auto& [name, tensor] : tensors) {
      if (std::isinf(kernels::peak(tensor.values))) diverged(now_.step, name);
    }
    return tensors;
  }

  void collect() {
    const std::vector<StepResult> results = learner_.results();
    Index step = now_.step - std::ssize(results);
    for (const StepResult& result : results) {
      ++step;
      if (!std::isfinite(result.loss)) diverged(step, "the loss");
      if (!result.finite_gradient) diverged(step, "a gradient");
      now_.sums = {now_.sums.loss + result.loss, now_.sums.accuracy + result.accuracy, now_.sums.steps + 1};
      const double weight = std::max(0.05, 1 / static_cast<double>(++seen_));
      recent_ = {std::lerp(recent_.loss, result.loss, weight), std::lerp(recent_.accuracy, result.accuracy, weight)};
    }
    if (warm_after_ == 0 && seen_ >= 4) {
      warm_after_ = seen_;
      since_warm_ = {};
    }
  }

  void validate(Epoch& epoch) {
    std::vector<float> logits = learner_.logits(validation_);
    if (std::isinf(kernels::peak(logits))) diverged(now_.step, "the validation loss");
    const size_t classes = task_.model.labels.size();
    std::map<Index, Scores> clips;
    double loss = 0;
    double right = 0;
    for (Index i = 0; i < validation_.size(); ++i) {
      const Index truth = task_.classes[validation_.stocks[i]];
      const std::span<float> own = std::span(logits).subspan(i * classes, classes);
      softmax(own);
      const Scores segment{{own.begin(), own.end()}};
      loss -= std::log(std::max(segment.probabilities[truth], 1e-30));
      right += segment.best() == truth ? 1 : 0;
      std::vector<double>& sums = clips[validation_.stocks[i]].probabilities;
      sums.resize(classes);
      std::ranges::transform(sums, segment.probabilities, sums.begin(), std::plus());
    }
    const auto clips_right =
        std::ranges::count_if(clips, [&](const auto& clip) { return clip.second.best() == task_.classes[clip.first]; });
    loss /= static_cast<double>(validation_.size());
    epoch.validation_loss = loss;
    epoch.validation_instance_accuracy = right / static_cast<double>(validation_.size());
    epoch.validation_accuracy = static_cast<double>(clips_right) / static_cast<double>(clips.size());
    now_.plateau.record(loss, task_.recipe.training);
    // Not by the loss: a few confident mistakes at one location make it lowest while the network has hardly learned.
    const auto is_better = [&](const Epoch& earlier) {
      return earlier.network == epoch.network &&
             earlier.validation_instance_accuracy > epoch.validation_instance_accuracy;
    };
    if (std::ranges::none_of(now_.history, is_better)) now_.best = finite(learner_.save(false));
  }

  void end_epoch(double rate) {
    const EpochSums sums = std::exchange(now_.sums, {});
    const auto steps = static_cast<double>(sums.steps);
    Epoch epoch{static_cast<double>(ceil_div(now_.step, learner_.steps_per_epoch())), static_cast<double>(now_.step),
                rate, sums.loss / steps, sums.accuracy / steps};
    epoch.network = static_cast<double>(now_.network + 1);
    if (validation_.size() > 0) validate(epoch);
    now_.history.push_back(epoch);
  }

  std::string status() const {
    const Index epoch = ceil_div(now_.step, learner_.steps_per_epoch());
    std::string text =
        fmt::format("epoch {}, loss {:.3f}, accuracy {:.1f}%", epoch, recent_.loss, 100 * recent_.accuracy);
    if (const auto validated = now_.history.empty() ? std::nullopt : now_.history.back().validation_accuracy) {
      text += fmt::format(", validation {:.1f}%", 100 * *validated);
    }
    return text;
  }

  void save() {
    Checkpoint checkpoint = now_;
    checkpoint.state = finite(learner_.save(true));
    if (resources_.team.leads()) save_checkpoint(checkpoint, checkpoints_.path);
    saved_step_ = now_.step;
    since_saved_ = {};
  }

  const Task& task_;
  const Resources& resources_;
  const CheckpointOptions& checkpoints_;
  Learner learner_;
  Schedule schedule_;
  Crops validation_;
  Checkpoint now_;
  Index saved_step_;
  Stopwatch since_saved_;
  StepResult recent_;  ///< A running mean, for display.
  Index seen_ = 0;
  Index warm_after_ = 0;
  Stopwatch since_warm_;
};

}  // namespace

LoopResult run_loop(const Task& task, const Resources& resources, const CheckpointOptions& checkpoints,
                    Checkpoint start) {
  return Loop(task, resources, checkpoints, std::move(start)).run();
}

}  // namespace soundmark
