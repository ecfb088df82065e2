#pragma once

namespace soundmark {

/// One visitor of a std::variant from several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace soundmark
