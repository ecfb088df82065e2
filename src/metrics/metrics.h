#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "data/names.h"

namespace soundmark {

/// One answer for one clip. Labels are positions in Trials::labels.
struct Outcome {
  Index clip = 0;
  Index run = 0;
  Index truth = 0;
  Index predicted = 0;
  std::optional<double> truth_probability;
  double confidence = 0;
  Index segments = 0;  ///< How many were scored, and how many of them were right on their own.
  Index segments_right = 0;
  std::optional<bool> seen_device;
  std::optional<bool> uncertain;  ///< Known where the model has a threshold.
};

/// One system's answers for one test side.
struct Run {
  std::optional<Index> fold;
  std::optional<Index> seed;
  std::string table;  ///< The file that its answers were read from, if any.
};

/// The answers of some runs on one data set.
struct Trials {
  explicit Trials(const Dataset& data) : dataset(&data), labels(data.labels), known_(labels) {}

  /// The position of the label with this name, which is added if the data set lacks it.
  Index label(const std::string& name);

  const Dataset* dataset;
  std::vector<std::string> labels;  ///< The data set's, and then any others that were predicted.
  std::vector<Run> runs;
  std::vector<Outcome> outcomes;

 private:
  Names known_;
};

struct Summary {
  std::string name;
  Index clips = 0;
  double accuracy = 0;
  double macro_accuracy = 0;  ///< The mean over the classes that are present.
  std::optional<double> log_loss;
  std::optional<double> instance_accuracy;  ///< Of single segments.
};

struct Span {
  double low = 0;
  double high = 0;
};

struct Evaluation {
  Summary overall;  ///< The mean of the runs, as DCASE reports folds. Its `clips` counts each clip once.
  std::vector<Summary> runs;
  std::optional<double> run_deviation;   ///< Of accuracy, between all runs.
  std::optional<double> seed_deviation;  ///< Of the mean accuracy over folds, between seeds.
  Span accuracy_interval;                ///< 95%, from resampling locations.
  Span macro_interval;
  std::vector<double> resampled;  ///< The accuracy in each resampling.
  std::optional<double>
      calibration_error;           ///< Expected, over ten bins of confidence. This and all below pool the runs.
  std::optional<double> coverage;  ///< The share of answers that are not uncertain, and their accuracy.
  std::optional<double> certain_accuracy;
  std::vector<Summary> classes;
  std::vector<Summary> devices;
  std::vector<Summary> device_groups;         ///< "seen" and "unseen" in training.
  std::vector<std::vector<Index>> confusion;  ///< [truth][predicted]
};

/// `trials` must have an outcome for each run.
Evaluation evaluate(const Trials& trials);

/// How much more accurate one system is than another.
struct Gain {
  double mean = 0;
  Span interval;  ///< 95%, from the same resamplings of locations for both.
};

/// Both must have answered for the same clips.
Gain gain_over(const Evaluation& other, const Evaluation& own);

}  // namespace soundmark
