#pragma once

#include "model/model.h"
#include "model/networks/networks.h"

namespace soundmark {

/// Untrained, with weights large enough that its answers depend on the sound.
inline Model small_model(NetworkOptions::Kind kind = NetworkOptions::Kind::dcase2017_mlp, Index seed = 1) {
  const bool mlp = kind == NetworkOptions::Kind::dcase2017_mlp;
  const Index side = kind == NetworkOptions::Kind::multires ? 48 : 32;
  Model model{.front_end = {.sample_rate = 16000,
                            .window_s = 0.5,
                            .n_fft = {256},
                            .hop_length = {128},
                            .n_mels = mlp ? 8 : side,
                            .segment_frames = mlp ? 2 : side,
                            .segments = 3},
              .labels = {"bus", "café"},
              .recipe = "a recipe"};
  model.graph = build_network({.kind = kind, .width = mlp ? 4 : 8}, segment_shape(model.front_end), 2);
  model.tensors = initial_tensors(model.graph, seed);
  for (float& scale : model.tensors.at(input_scale).values) scale = mlp ? 0.1F : 3;
  return model;
}

}  // namespace soundmark
