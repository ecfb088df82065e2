#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace soundmark {

/// A failure that the user can act on. Its message gives the subject, the value, the rule and the remedy.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A file or a value in one is at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The command line is at fault.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Runs `action`, and puts `subject` in front of the message of an InputError that it throws.
template <class Subject, class Action>
decltype(auto) concerning(const Subject& subject, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", subject, error.what());
  }
}

}  // namespace soundmark
