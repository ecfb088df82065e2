#pragma once

// Batch norm in training on the CPU, alone and in stacks.

#include <span>

#include "train/backend.h"
#include "train/cpu/conv_training.h"

namespace soundmark {

at::Tensor train_norm(const NormBlock& block, const at::Tensor& x, const NormWeights& weights,
                      const at::Tensor& addend);

/// A batch outgrows the caches, and each norm must wait for all of it. So everything between two norms is done for one
/// part of the batch after another, and a norm's output is never stored but made again. `convs` has one for each unit.
at::Tensor train_stack(std::span<const Unit> units, std::span<ConvTraining* const> convs, const at::Tensor& x);

}  // namespace soundmark
