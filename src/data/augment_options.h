#pragma once

#include <string>

#include "base/fields.h"

namespace soundmark {

/// All augmentation, which only ever sees the training side. By default there is none.
struct AugmentOptions {
  // These make new signals, whose features fill a pool in the cache.
  bool split_shuffle = false;
  bool place_remix = false;
  double pitch_shift = 0;
  double time_stretch = 0;
  std::string microphones;
  Index copies = 1;
  double pool_gb = 4;

  // These change each example's features as it is drawn, in this order.
  double gain_db = 0;
  double equaliser_db = 0;
  double equaliser_chance = 0.5;
  Index shift_mels = 0;
  double roll_s = 0;
  Index mask_mels = 0;
  Index mask_frames = 0;
  double mix_style = 0;
  double mix_style_alpha = 0.3;
  double mixup_alpha = 0;
  double noise = 0;

  void declare(Fields& f) {
    f.add("split_shuffle", &split_shuffle, {}, "cut each clip where it is quiet, and join four shuffled copies");
    f.add("place_remix", &place_remix, {}, "average a clip from each of two locations of one class");
    f.add("pitch_shift", &pitch_shift, {0, 0.5}, "change frequencies by up to this share, keeping the tempo");
    f.add("time_stretch", &time_stretch, {0, 0.5}, "change the tempo by up to this share, keeping the pitch");
    f.add("microphones", &microphones, {}, "a folder of impulse responses to convolve clips with");
    f.add("copies", &copies, {1, 100}, "shuffled, shifted, stretched and convolved versions of each clip");
    f.add("pool_gb", &pool_gb, {0, 1e4}, "the most cache that the signals above may take; a random part is kept");
    f.add("gain_db", &gain_db, {0, 60}, "change the level by up to this much");
    f.add("roll_s", &roll_s, {0, 600}, "rotate the segment in time by up to this much");
    f.add("mask_mels", &mask_mels, {0, 1024}, "blank one run of up to this many bands in each channel");
    f.add("mask_frames", &mask_frames, {0, 1e6}, "blank one run of up to this many frames in each channel");
    f.add("mix_style", &mix_style, {0, 1}, "Freq-MixStyle: the chance that a batch trades its bands' statistics");
    f.add("mix_style_alpha", &mix_style_alpha, {0.01, 100}, "of the Beta distribution that blends them");
    f.add("mixup_alpha", &mixup_alpha, {0, 100}, "of the Beta distribution that blends examples and labels; 0 is off");
    f.add("noise", &noise, {0, 10}, "the deviation of Gaussian noise on the standardised features");
    f.added_later();
    f.add("equaliser_db", &equaliser_db, {0, 60}, "the typical size of a generated microphone's peaks and dips");
    f.add("equaliser_chance", &equaliser_chance, {0, 1}, "the share of examples that pass through one");
    f.add("shift_mels", &shift_mels, {0, 1024}, "move the spectrum up or down by up to this many bands");
  }
};

}  // namespace soundmark
