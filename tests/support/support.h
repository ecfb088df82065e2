#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <numbers>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/random.h"
#include "kernels/targets.h"

namespace soundmark {

inline std::vector<float> noise(Index size, Random& random) {
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
  return values;
}

inline std::vector<float> tone(double hz, double rate, Index size) {
  std::vector<float> samples(size);
  for (Index i = 0; i < size; ++i)
    samples[i] = static_cast<float>(std::sin(2 * std::numbers::pi * hz * static_cast<double>(i) / rate));
  return samples;
}

/// From `low` to `high`, both included.
inline Index between(Index low, Index high, Random& random) { return low + random.below(high - low + 1); }

/// The largest difference, as a share of the largest expected magnitude. Infinite if a value is not a number.
template <class Expected>
double relative_error(std::span<const float> actual, const Expected& expected) {
  double error = actual.size() == expected.size() ? 0 : HUGE_VAL;
  double scale = 1e-30;
  for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    error = std::isnan(actual[i]) ? HUGE_VAL : std::max<double>(error, std::abs(actual[i] - expected[i]));
    scale = std::max<double>(scale, std::abs(expected[i]));
  }
  return error / scale;
}

/// Runs `test` with each SIMD target that this machine has.
inline void on_each_target(const std::function<void()>& test) {
  for (const std::string& target : kernels::simd_targets()) {
    SCOPED_TRACE(target);
    ASSERT_TRUE(kernels::use_simd_target(target));
    test();
  }
  kernels::use_simd_target({});
}

/// Whether `action` throws an Error whose message has `part`.
inline testing::AssertionResult refuses(const std::function<void()>& action, std::string_view part) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// A new folder that is removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_(std::filesystem::temp_directory_path() / fmt::format("soundmark-{}", std::random_device()())) {
    create_directories(path_);
  }
  ~TemporaryFolder() { remove_all(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace soundmark
