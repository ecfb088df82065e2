#pragma once

#include "base/fields.h"

namespace soundmark {

struct TrainingOptions {
  enum class Optimizer { sgd, adam, adamw, nadam, muon };
  enum class Schedule { constant, cosine, restarts, plateau };

  Index seed = 1;
  Index batch_size = 32;
  Index epochs = 100;
  Index steps = 0;
  Index crops = 1;
  bool independent_starts = false;
  Optimizer optimizer = Optimizer::adam;
  double learning_rate = 1e-3;
  double momentum = 0.9;
  double weight_decay = 0;
  Schedule schedule = Schedule::constant;
  double warmup = 0;
  double validation = 0;
  double plateau_factor = 0.9;
  Index plateau_patience = 3;
  double plateau_floor = 0.5;
  Index stop_patience = 0;
  double label_smoothing = 0;
  double balance = 0;
  Index steps_for_an_hour = 0;
  bool adapt_window = false;
  Index networks = 1;
  double calibration = 0;
  bool calibrate_apart = false;
  double teacher_share = 0.9;
  double teacher_temperature = 2;

  void declare(Fields& f) {
    f.add("seed", &seed, {0, 1e15}, "decides the first weights, the examples and their augmentation");
    f.add("batch_size", &batch_size, {1, 16384}, "examples in a step, on each MPI rank");
    f.add("epochs", &epochs, {1, 1e6}, "passes over the data");
    f.add("steps", &steps, {0, 1e9}, "if not 0, exactly this many updates instead");
    f.add("crops", &crops, {1, 1000}, "segments drawn in an epoch for each window of audio");
    f.add("independent_starts", &independent_starts, {}, "each resolution's segment starts at its own time");
    f.choice("optimizer", &optimizer, {"sgd", "adam", "adamw", "nadam", "muon"},
             "sgd, adam, adamw, nadam, or muon (adamw, with orthogonal steps for the hidden layers' kernels)");
    f.add("learning_rate", &learning_rate, {1e-12, 1e12}, "the schedule's peak");
    f.add("momentum", &momentum, {0, 0.9999}, "of SGD, or the Adam family's first beta");
    f.add("weight_decay", &weight_decay, {0, 10}, "added to the gradient, except by adamw and muon");
    f.choice("schedule", &schedule, {"constant", "cosine", "restarts", "plateau"},
             "constant, cosine, restarts (cosines of 2, 4, 8... epochs) or plateau");
    f.add("warmup", &warmup, {0, 1}, "the share of the steps over which the rate rises from zero");
    f.add("validation", &validation, {0, 0.5},
          "the share of training locations held out; their most accurate epoch is kept");
    f.add("plateau_factor", &plateau_factor, {0.01, 1}, "plateau: multiplies the rate when validation loss stalls");
    f.add("plateau_patience", &plateau_patience, {1, 1e6},
          "plateau: epochs without a better loss that count as a stall");
    f.add("plateau_floor", &plateau_floor, {0, 1}, "plateau: the lowest rate, as a share of the first");
    f.add("stop_patience", &stop_patience, {0, 1e6}, "stop after this many epochs without a better loss; 0 is never");
    f.added_later();
    f.add("label_smoothing", &label_smoothing, {0, 0.9}, "the share of each target that is spread over all classes");
    f.add("balance", &balance, {0, 1}, "0 draws classes as often as they occur, and 1 equally often");
    f.add("steps_for_an_hour", &steps_for_an_hour, {0, 1e7},
          "if steps is 0 and this is not: the updates for up to an hour of audio, and more for more");
    f.add("adapt_window", &adapt_window, {}, "shorten the window to the typical clip, but not below a segment");
    f.add("networks", &networks, {1, 32},
          "trained one after another, each for all the steps; their logits are averaged");
    f.add("calibration", &calibration, {0, 0.5},
          "the share of locations that the last network leaves out, to calibrate on");
    f.add("calibrate_apart", &calibrate_apart, {}, "an extra network leaves them out instead, and is not kept");
    f.add("teacher_share", &teacher_share, {0, 1},
          "with --teacher: the weight of its answers, against that of the labels");
    f.add("teacher_temperature", &teacher_temperature, {0.1, 100},
          "with --teacher: divides its logits and the student's");
  }
};

}  // namespace soundmark
