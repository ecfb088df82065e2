// The formulas of formulas.h over runs of values, apart from LibTorch so that the compiler vectorises them.

#pragma once

#include <span>

#include "base/numbers.h"
#include "train/formulas.h"

namespace soundmark {

void fill_uniform(int64_t key, Index salt, std::span<float> out);

void update_run(Update update, Index count, const float* gradients, float* weights, float* means, float* squares);

}  // namespace soundmark
