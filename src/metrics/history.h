#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace soundmark {

/// How one epoch of training went.
struct Epoch {
  double epoch = 0;
  double step = 0;  ///< Updates so far.
  double learning_rate = 0;
  double loss = 0;
  double accuracy = 0;
  std::optional<double> validation_loss;
  std::optional<double> validation_instance_accuracy;
  std::optional<double> validation_accuracy;
  double network = 1;  ///< Of those that a model is made of. Each counts its own epochs and steps.
};

using History = std::vector<Epoch>;

/// A table with a header, from which `parse_history` gets the same numbers back.
std::string history_csv(const History& history);
History parse_history(std::string_view csv);

}  // namespace soundmark
