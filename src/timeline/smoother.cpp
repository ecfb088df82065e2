#include "timeline/smoother.h"

#include <algorithm>

namespace soundmark {

// Every change costs the same, so a path either stays in its class or comes from the step's leader.
std::pair<std::vector<Index>, Index> Smoother::search() const {
  const Index steps = std::ssize(open_);
  const Index classes = std::ssize(open_[0]);
  std::vector<double> totals(classes, -switch_cost_);
  if (last_ >= 0) totals[last_] = 0;
  std::vector<Index> leaders(steps);
  std::vector<bool> changed(steps * classes);
  for (Index t = 0; t < steps; ++t) {
    const double entry = std::ranges::max(totals) - switch_cost_;
    for (Index c = 0; c < classes; ++c) {
      changed[t * classes + c] = entry > totals[c];
      totals[c] = std::max(totals[c], entry) + open_[t][c];
    }
    leaders[t] = std::ranges::max_element(totals) - totals.begin();
  }

  std::vector<Index> path(steps, leaders.back());
  std::vector<bool> alive(classes, true);
  Index shared = 0;
  for (Index t = steps - 1; t > 0; --t) {
    path[t - 1] = changed[t * classes + path[t]] ? leaders[t - 1] : path[t];
    if (shared > 0) continue;
    bool any_changed = false;
    for (Index c = 0; c < classes; ++c) {
      any_changed |= alive[c] && changed[t * classes + c];
      alive[c] = alive[c] && !changed[t * classes + c];
    }
    if (any_changed) alive[leaders[t - 1]] = true;
    if (std::count(alive.begin(), alive.end(), true) == 1) shared = t;
  }
  return {path, shared};
}

std::vector<Index> Smoother::decide(std::vector<Index> path, Index steps) {
  path.resize(steps);
  open_.erase(open_.begin(), open_.begin() + steps);
  if (steps > 0) last_ = path.back();
  return path;
}

std::vector<Index> Smoother::push(std::vector<float> evidence) {
  open_.push_back(std::move(evidence));
  auto [path, shared] = search();
  return decide(std::move(path), std::max(shared, std::ssize(open_) - lag_));
}

std::vector<Index> Smoother::finish() {
  std::vector<Index> path = open_.empty() ? std::vector<Index>() : search().first;
  open_.clear();
  last_ = -1;
  return path;
}

}  // namespace soundmark
