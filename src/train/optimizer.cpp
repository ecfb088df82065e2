#include "train/optimizer.h"

namespace soundmark {
namespace {

constexpr double second_beta = 0.999;

/// Nadam's momentum at step `t`, counted from 1, which warms up from half of `beta`.
double nadam_momentum(double beta, Index t) {
  return beta * (1 - 0.5 * std::pow(0.96, 0.004 * static_cast<double>(t)));
}

}  // namespace

Update optimizer_update(const TrainingOptions& options, Index step, double rate) {
  using Optimizer = TrainingOptions::Optimizer;
  const auto f = [](double value) { return static_cast<float>(value); };
  const double beta = options.momentum;
  const Index t = step + 1;
  Update update{.l2 = f(options.weight_decay), .mean_keep = f(beta), .mean_rate = f(rate)};
  if (options.optimizer == Optimizer::sgd) return update;

  update.mean_gain = f(1 - beta);
  update.square_keep = f(second_beta);
  update.square_gain = f(1 - second_beta);
  update.square_scale = f(1 / (1 - std::pow(second_beta, t)));
  update.epsilon = 1e-8F;
  update.mean_rate = f(rate / (1 - std::pow(beta, t)));
  if (options.optimizer == Optimizer::adamw || options.optimizer == Optimizer::muon) {
    update.l2 = 0;
    update.orthogonal_rate = f(rate);
    update.shrink = f(1 - rate * options.weight_decay);
  } else if (options.optimizer == Optimizer::nadam) {
    double product = 1;
    for (Index i = 1; i <= t && product > 1e-20; ++i) product *= nadam_momentum(beta, i);
    const double next = nadam_momentum(beta, t + 1);
    update.gradient_rate = f(rate * (1 - nadam_momentum(beta, t)) / (1 - product));
    update.mean_rate = f(rate * next / (1 - product * next));
  }
  return update;
}

}  // namespace soundmark
