// The settings that follow from the data.

#pragma once

#include <vector>

#include "recipe/recipe.h"

namespace soundmark {

/// Shortens the window, with its share of the segments, to the median of `durations_s`, if the recipe asks for that.
/// The window still holds a whole segment.
void adapt_window(Recipe& recipe, std::vector<double> durations_s);

/// Sets the number of steps from the length of the training audio, if the recipe asks for that.
void adapt_steps(TrainingOptions& training, double audio_s);

/// For each example, a factor that moves the classes towards equal shares by the power `balance`. `amounts` are how
/// much each example counts without it.
std::vector<double> balancing_factors(std::span<const Index> classes, std::span<const Index> amounts, double balance);

}  // namespace soundmark
