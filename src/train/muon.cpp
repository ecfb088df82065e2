#include "train/muon.h"

#include <algorithm>

namespace soundmark {
namespace {

constexpr double momentum = 0.95;
constexpr double adam_step_size = 0.2;

/// Newton-Schulz iterations with Jordan's quintic, which is steep at zero and leaves values within about 0.7 to 1.2.
/// `x` has no more rows than columns.
at::Tensor orthogonalised(Backend& backend, at::Tensor x) {
  x = x / (x.square().sum().sqrt() + 1e-12);
  for (int i = 0; i < 5; ++i) {
    const at::Tensor gram = backend.product(x, x.t());
    x = backend.product(backend.product(gram, gram).mul_(2.0315).add_(gram, -4.775), x).add_(x, 3.4445);
  }
  return x;
}

}  // namespace

void muon_update(Backend& backend, const Update& update, Index rows, const FlatState& state) {
  state.means.mul_(momentum).add_(state.gradients, update.gradient_scale);
  const at::Tensor ahead = (state.means * momentum).add_(state.gradients, update.gradient_scale).view({rows, -1});
  const Index columns = ahead.size(1);
  const at::Tensor step = rows <= columns ? orthogonalised(backend, ahead) : orthogonalised(backend, ahead.t()).t();
  const double rate = update.orthogonal_rate * adam_step_size * std::sqrt(std::max(rows, columns));
  state.weights.view({rows, -1}).mul_(update.shrink).sub_(step, rate);
  if (state.compute.scalar_type() != at::kFloat) state.compute.copy_(state.weights);
}

}  // namespace soundmark
