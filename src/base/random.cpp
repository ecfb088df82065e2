#include "base/random.h"

#include <cmath>
#include <numbers>

namespace soundmark {

Random::Random(std::string_view purpose, std::initializer_list<Index> coordinates) {
  for (const char letter : purpose) state_ = bits() ^ static_cast<unsigned char>(letter);
  for (const Index coordinate : coordinates) state_ = bits() ^ static_cast<uint64_t>(coordinate);
}

// SplitMix64.
uint64_t Random::bits() {
  uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

double Random::uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

// Marsaglia and Tsang's method for shape + 1, brought down to `shape`. In logarithms, since small shapes underflow.
double Random::log_gamma_variate(double shape) {
  const double d = shape + 2.0 / 3;
  while (true) {
    const double x = normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(1 - uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + std::log(1 - uniform()) / shape;
    }
  }
}

double Random::beta(double alpha) {
  const double first = log_gamma_variate(alpha);
  return 1 / (1 + std::exp(log_gamma_variate(alpha) - first));
}

}  // namespace soundmark
