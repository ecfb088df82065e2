#include "recipe/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace soundmark {
namespace {

double cosine(double progress) { return (1 + std::cos(std::numbers::pi * progress)) / 2; }

}  // namespace

void Plateau::record(double loss, const TrainingOptions& options) {
  if (loss < best_loss) {
    best_loss = loss;
    stalled_epochs = 0;
  } else if (++stalled_epochs % options.plateau_patience == 0) {
    factor = std::max(factor * options.plateau_factor, options.plateau_floor);
  }
}

// n cycles of 2, 4, 8... epochs take 2^(n + 1) - 2. The nearest whole number of them is scaled to span the run, so
// that it always ends at a cycle's end.
Schedule::Schedule(const TrainingOptions& options, Index steps_per_epoch)
    : options_(options),
      total_steps_(options.steps > 0 ? options.steps : options.epochs * steps_per_epoch),
      cycles_(std::max(
          1.0,
          std::round(std::log2(static_cast<double>(total_steps_) / static_cast<double>(steps_per_epoch) + 2)) - 1)) {}

double Schedule::rate(Index step, const Plateau& plateau) const {
  const auto total = static_cast<double>(total_steps_);
  const double progress = static_cast<double>(step) / total;
  double factor = options_.warmup > 0 ? std::min(1.0, (progress + 1 / total) / options_.warmup) : 1;
  switch (options_.schedule) {
    case TrainingOptions::Schedule::constant: break;
    case TrainingOptions::Schedule::cosine: factor *= cosine(progress); break;
    case TrainingOptions::Schedule::plateau: factor *= plateau.factor; break;
    case TrainingOptions::Schedule::restarts: {
      const double epoch = 2 + (std::exp2(cycles_ + 1) - 2) * static_cast<double>(step) / total;
      factor *= cosine(epoch / std::exp2(std::floor(std::log2(epoch))) - 1);
    }
  }
  return options_.learning_rate * factor;
}

bool Schedule::stops_early(const Plateau& plateau) const {
  return options_.steps == 0 && options_.stop_patience > 0 && plateau.stalled_epochs >= options_.stop_patience;
}

}  // namespace soundmark
