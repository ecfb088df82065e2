#pragma once

#include <future>

#include "data/sampler.h"
#include "train/backend.h"
#include "train/task.h"

namespace soundmark {

/// Brings batches to the device, and augments them there. The features stay on the device if they fit. Otherwise each
/// batch is read from the cache while the one before is being trained on.
class Feed {
 public:
  struct Batch {
    at::Tensor input;    ///< In the backend's precision.
    at::Tensor targets;  ///< batch x classes, and with teachers as many columns again for their probabilities.
    at::Tensor keys;
  };

  /// All three must outlive the feed.
  Feed(const Task& task, Backend& backend, const Resources& resources);

  Index steps_per_epoch() const { return sampler_.steps_per_epoch(); }

  /// Sends this rank's part of a step to the tensors that `assemble` reads, without waiting for the device.
  void stage(Index step);

  /// Does the same device work for every step.
  Batch assemble() const;

  /// The network's input for `crops`, without augmentation.
  at::Tensor plain_input(const Crops& crops) const;

 private:
  /// All that varies from one batch to the next.
  struct Order {
    at::Tensor rows;      ///< Half floats, or undefined if the features are resident.
    at::Tensor integers;  ///< For each example: key, roll, shift, and the first row of each channel.
    at::Tensor reals;     ///< For each example: style and mixup shares, gains, the masks' ends, and targets.
  };

  at::Tensor host_tensor(at::IntArrayRef sizes, at::ScalarType type) const;
  void make_resident();
  Order locate(const Crops& crops) const;
  Order prepare(Index step);
  at::Tensor gather(const Order& order) const;
  at::Tensor shift_bands(const at::Tensor& x) const;
  at::Tensor mask(const at::Tensor& x, const at::Tensor& ends, Index dimension) const;
  at::Tensor mix_style(const at::Tensor& x, const at::Tensor& own_share) const;
  at::Tensor network_input(const at::Tensor& x) const;

  const Task& task_;
  Backend& backend_;
  const Resources& resources_;
  Shape shape_;
  Sampler sampler_;
  at::Tensor resident_;
  std::vector<Index> resident_rows_;  ///< The first row of each stock.
  at::Tensor scale_;
  at::Tensor shift_;
  at::Tensor gain_scale_;  ///< How much of a gain each standardised value takes: deltas take none.
  at::Tensor positions_;
  at::Tensor partners_;
  Order staged_;
  Index next_step_ = -1;
  std::future<Order> next_;  ///< Last, so that it is waited for before the rest goes.
};

}  // namespace soundmark
