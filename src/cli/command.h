#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fields.h"
#include "base/thread_pool.h"
#include "cli/console.h"

// NOLINTNEXTLINE(readability-identifier-naming): CLI11's own name. Its header is slow to compile.
namespace CLI {
class App;
}

namespace soundmark {

enum ExitStatus { exit_done = 0, exit_failed = 1, exit_usage = 2, exit_partly_done = 3 };

/// What a command declares on its command line. A name without a dash is a positional argument, and is required.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void describe(const std::string& summary, const std::string& example);
  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, std::string& value, const std::string& help);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void number(const std::string& name, Index& value, Range range, const std::string& help);
  void number(const std::string& name, double& value, Range range, const std::string& help);
  void number(const std::string& name, std::optional<Index>& value, Range range, const std::string& help);

  /// For an enum whose values count from zero in the order of `names`.
  template <class Enum>
  void choice(const std::string& name, Enum& value, const std::vector<std::string>& names, const std::string& help) {
    choose(name, names, [&value](size_t index) { value = static_cast<Enum>(index); }, help);
  }

  /// A --flag for each field, which must be a number or text.
  void options(const Fields& fields);

  void require(const std::string& name, bool required = true);

 private:
  void choose(const std::string& name, const std::vector<std::string>& names, const std::function<void(size_t)>& set,
              const std::string& help);

  CLI::App& app_;
};

/// What every command is given.
struct Context {
  std::span<char*> command_line;
  std::optional<Index> asked_threads;
  bool json;
  Console& console;
  ThreadPool& threads;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  virtual ExitStatus run(Context& context) = 0;
};

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> crossval_command();
std::unique_ptr<Command> study_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> scan_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> score_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> features_command();
std::unique_ptr<Command> augment_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> synth_command();

}  // namespace soundmark
