// Parses the command line with CLI11, runs the command, and turns its failure into a message and an exit status.

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "cli/command.h"
#include "kernels/targets.h"

namespace soundmark {
namespace {

CLI::Validator whole_numbers(Range range) {
  return CLI::Range(static_cast<Index>(range.low), static_cast<Index>(range.high)).description("");
}

}  // namespace

void Arguments::describe(const std::string& summary, const std::string& example) {
  app_.description(summary)->footer("Example:\n  " + example);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Arguments::text(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required(!name.starts_with('-'))->capture_default_str();
}

void Arguments::texts(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  // By callback, because CLI11 would otherwise take a name like [a,b] for a list of two.
  const auto keep = [&values](const CLI::results_t& given) { return !(values = given).empty(); };
  CLI::Option* option = app_.add_option(name, keep, help)->type_name("TEXT")->take_all();
  if (!name.starts_with('-')) option->expected(1, -1)->required();
}

void Arguments::number(const std::string& name, Index& value, Range range, const std::string& help) {
  app_.add_option(name, value, help)->check(whole_numbers(range))->capture_default_str();
}

void Arguments::number(const std::string& name, double& value, Range range, const std::string& help) {
  const auto check = [range](const std::string& text) {
    const std::optional<double> number = parse_number(text);
    return number >= range.low && number <= range.high
               ? ""
               : fmt::format("{} is not a number from {} to {}", text, range.low, range.high);
  };
  app_.add_option(name, value, help)->check(check)->capture_default_str();
}

void Arguments::number(const std::string& name, std::optional<Index>& value, Range range, const std::string& help) {
  app_.add_option(name, value, help)->check(whole_numbers(range));
}

void Arguments::choose(const std::string& name, const std::vector<std::string>& names,
                       const std::function<void(size_t)>& set, const std::string& help) {
  const auto take = [=](const std::string& given) {
    const auto found = std::ranges::find(names, lower(given));
    if (found == names.end()) throw UsageError("{} {} is not known; {}", name, given, suggest(given, names));
    set(found - names.begin());
  };
  app_.add_option_function<std::string>(name, take, help)->type_name(fmt::format("{}", fmt::join(names, "|")));
}

void Arguments::options(const Fields& fields) {
  for (const Fields::Field& field : fields.all()) {
    std::string name = "--" + field.key;
    std::ranges::replace(name, '_', '-');
    std::visit(Overloaded{[&](bool* value) { flag(name, *value, field.help); },
                          [&](Index* value) { number(name, *value, field.range, field.help); },
                          [&](double* value) { number(name, *value, field.range, field.help); },
                          [&](std::string* value) { text(name, *value, field.help); },
                          [&](const auto& /*other*/) { throw std::logic_error(name + " has no form as a flag"); }},
               field.target);
  }
}

void Arguments::require(const std::string& name, bool required) { app_.get_option(name)->required(required); }

namespace {

/// Throws UsageError, with a suggestion, if the command line has a word that nothing took.
void refuse_extras(const CLI::App& app) {
  const CLI::App& active = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  std::vector<std::string> extras = app.remaining(true);
  std::erase(extras, "--");
  if (extras.empty()) return;
  std::vector<std::string> choices;
  for (const CLI::App* command : active.get_subcommands(nullptr)) choices.push_back(command->get_name());
  for (const CLI::Option* option : active.get_options()) {
    for (const std::string& name : option->get_lnames()) choices.push_back("--" + name);
  }
  if (&active != &app && !extras[0].starts_with('-')) throw UsageError("'{}' is one argument too many", extras[0]);
  throw UsageError("'{}' is not known; {}", extras[0], suggest(split(extras[0], '=')[0], choices));
}

void choose_simd_target() {
  const char* name = std::getenv("SOUNDMARK_SIMD");
  if (name && !kernels::use_simd_target(name)) {
    throw UsageError("SOUNDMARK_SIMD={} does not run here; {}", name, suggest(name, kernels::simd_targets()));
  }
}

int run(std::span<char*> command_line) {
  const std::array commands = {std::pair("train", train_command()),     std::pair("crossval", crossval_command()),
                               std::pair("study", study_command()),     std::pair("predict", predict_command()),
                               std::pair("scan", scan_command()),       std::pair("evaluate", evaluate_command()),
                               std::pair("score", score_command()),     std::pair("inspect", inspect_command()),
                               std::pair("info", info_command()),       std::pair("features", features_command()),
                               std::pair("augment", augment_command()), std::pair("export", export_command()),
                               std::pair("synth", synth_command())};
  CLI::App app("Soundmark tells where a recording was made.", "soundmark");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", [] {
    return fmt::format("soundmark {} (SIMD: {})", SOUNDMARK_VERSION, fmt::join(kernels::simd_targets(), " "));
  });
  app.require_subcommand(0, 1)->allow_extras()->footer(
      "Example:\n  soundmark train my-clips -o scenes.model\n  soundmark predict scenes.model new.wav");
  std::optional<Index> threads;
  bool json = false;
  bool quiet = false;
  for (const auto& [name, command] : commands) {
    Arguments arguments(*app.add_subcommand(name));
    command->declare(arguments);
    arguments.number("--threads", threads, {1, 1024}, "Threads to use; by default, all that this process may");
    arguments.flag("--json", json, "Print the results as JSON");
    arguments.flag("-q,--quiet", quiet, "Print no progress or notes");
  }
  try {
    app.parse(static_cast<int>(command_line.size()), command_line.data());
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    refuse_extras(app);
    throw UsageError("{}; see --help", error.what());
  }
  refuse_extras(app);
  choose_simd_target();
  for (const auto& [name, command] : commands) {
    if (!app.got_subcommand(name)) continue;
    Console console(quiet);
    ThreadPool pool(threads.value_or(available_threads()));
    Context context{command_line, threads, json, console, pool};
    return command->run(context);
  }
  std::cerr << app.help();
  return exit_usage;
}

}  // namespace
}  // namespace soundmark

int main(int argc, char** argv) {
  using namespace soundmark;
  // A write past the limit on file size then fails with a message, like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run({argv, static_cast<size_t>(argc)});
  } catch (const std::bad_alloc&) {
    Console(false).error("out of memory");
    return exit_failed;
  } catch (const std::exception& error) {
    Console(false).error(error.what());
    return dynamic_cast<const UsageError*>(&error) ? exit_usage : exit_failed;
  }
}
