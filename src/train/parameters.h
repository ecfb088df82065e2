#pragma once

#include "model/tensors.h"
#include "train/interpreter.h"

namespace soundmark {

/// A network's weights and optimiser state on a device. Each kind is one run of floats, so that an update is one pass
/// and an exchange between ranks is one message.
class Parameters {
 public:
  /// The gradients are followed by this many floats, for results that ranks sum along with them.
  static constexpr Index tail = 16;

  /// With `orthogonal`, Muon updates the hidden layers' kernels and matrices.
  Parameters(const Graph& graph, Backend& backend, bool orthogonal = false);

  const FlatState& flat() const { return flat_; }

  /// The running statistics of all batch norms.
  const at::Tensor& statistics() const { return statistics_; }

  /// Views of all weights for one pass, in the precision that their layers take.
  NamedTensors views(bool with_gradients) const;

  /// Stores the gradients of `loss` with respect to `views`.
  void take_gradients(const at::Tensor& loss, const NamedTensors& views) const;

  void update(const Update& update) const;

  /// By name. The optimiser's moments are `name/mean` and `name/square`; where they are missing, they start at zero.
  void load(const Tensors& tensors);
  Tensors save(bool with_optimizer) const;

 private:
  struct Slot {
    WeightSpec spec;
    Index offset;
    bool full_precision;
    bool orthogonal;
  };

  static at::Tensor view(const at::Tensor& flat, const Slot& slot);
  void for_each_part(bool with_optimizer,
                     const std::function<void(const std::string&, const at::Tensor&)>& visit) const;

  Backend& backend_;
  Index elementwise_ = 0;  ///< The weights from here on are Muon's.
  std::vector<Slot> slots_;
  FlatState flat_;
  at::Tensor statistics_;
};

}  // namespace soundmark
