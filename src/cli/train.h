#pragma once

#include "cli/shared_arguments.h"
#include "recipe/study.h"
#include "train/device_choice.h"

namespace soundmark {

/// The arguments of `train`, `crossval` and `study`.
struct TrainingRequest {
  bool every_fold = false;
  DataArguments data;
  std::string output;
  std::optional<Index> fold;
  std::string train_list;
  std::string from;
  std::vector<std::string> teachers;
  std::optional<Study> study;
  std::vector<Recipe> recipes;  ///< One for each seed. A study's rows and columns change them further.
  std::string recipe_name;
  DeviceChoice device;
  std::string cache;
  Index channel = 0;
  double checkpoint_every_s = 30;
  bool overwrite = false;
};

/// Merely loading LibTorch takes longer than a prediction, so the linker chooses what this does: in `soundmark` it
/// hands the command line over to `soundmark-train` (launch_trainer.cpp), and there it trains (trainer/).
ExitStatus run_training(const TrainingRequest& request, Context& context);

}  // namespace soundmark
