#pragma once

namespace soundmark {

/// Where and how to train. It changes results by rounding only, and so is no part of a recipe.
struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  bool plain = false;  ///< LibTorch's own operations in single precision, without our kernels.
};

}  // namespace soundmark
