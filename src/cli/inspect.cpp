#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/shared_arguments.h"
#include "data/survey.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

Json share_json(const std::vector<Share>& shares) {
  Json json = Json::object();
  for (const Share& share : shares) json[share.name] = {{"clips", share.clips}, {"groups", share.groups}};
  return json;
}

Json survey_json(const Dataset& dataset, const Survey& survey) {
  Json sides = Json::array();
  for (const Fold& fold : dataset.folds)
    sides.push_back({{"fold", fold.number}, {"train", fold.train.size()}, {"test", fold.test.size()}});
  Json json = {{"clips", dataset.clips.size()},
               {"classes", dataset.labels.size()},
               {"groups", dataset.groups.size()},
               {"devices", dataset.devices.size()},
               {"folds", dataset.folds.size()},
               {"by_class", share_json(survey.classes)},
               {"by_device", share_json(survey.devices)},
               {"by_fold", sides},
               {"problems", survey.problems},
               {"unusable", survey.unusable}};
  if (!survey.durations_s.empty()) {
    json["duration_s"] = {{"total", survey.total_s()},
                          {"shortest", survey.durations_s.front()},
                          {"median", survey.median_s()},
                          {"longest", survey.durations_s.back()}};
    json["formats"] = Json::array();
    for (const auto& [format, clips] : survey.formats)
      json["formats"].push_back({{"sample_rate", format.first}, {"channels", format.second}, {"clips", clips}});
  }
  return json;
}

std::string share_text(const char* title, const std::vector<Share>& shares) {
  std::vector<Cells> rows = {{title, "Clips", "Locations"}};
  for (const Share& share : shares)
    rows.push_back({share.name, with_commas(share.clips), share.groups > 0 ? with_commas(share.groups) : "-"});
  return shares.empty() ? "" : '\n' + text_table(rows);
}

std::string survey_text(const Dataset& dataset, const Survey& survey) {
  std::string text =
      fmt::format("{}, {}, {}, {}, {}\n", counted(std::ssize(dataset.clips), "clip"),
                  counted(std::ssize(dataset.labels), "class"), counted(std::ssize(dataset.groups), "location"),
                  counted(std::ssize(dataset.devices), "device"), counted(std::ssize(dataset.folds), "given fold"));
  if (!survey.durations_s.empty()) {
    text += fmt::format("{} in all; from {} to {}, median {}\n", duration_text(survey.total_s()),
                        duration_text(survey.durations_s.front()), duration_text(survey.durations_s.back()),
                        duration_text(survey.median_s()));
  }
  for (const auto& [format, clips] : survey.formats) {
    text +=
        fmt::format("{} at {} Hz with {}\n", counted(clips, "clip"), format.first, counted(format.second, "channel"));
  }
  text += share_text("Class", survey.classes) + share_text("Device", survey.devices);
  std::vector<Cells> rows = {{"Fold", "Train", "Test"}};
  for (const Fold& fold : dataset.folds)
    rows.push_back(
        {fmt::to_string(fold.number), with_commas(std::ssize(fold.train)), with_commas(std::ssize(fold.test))});
  if (rows.size() > 1) text += '\n' + text_table(rows);
  if (!survey.problems.empty())
    text += printable(fmt::format("\nProblems:{}\n", indented_list(survey.problems, 100)), true);
  return text + (survey.problems.empty() && survey.unusable.empty() ? "\nNo problems found.\n" : "");
}

class Inspect : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.describe("Describe and check a data set", "soundmark inspect my-clips");
    data_.declare(arguments);
    arguments.flag("--no-audio", no_audio_, "Read the lists alone");
    declare_channel(arguments, channel_);
  }

  ExitStatus run(Context& context) override {
    Dataset dataset = data_.load(context);
    if (data_.fold_count) dataset.folds.clear();
    Survey survey;
    if (!no_audio_) survey_audio(dataset, channel_, context.threads, context.console, survey);
    survey_lists(dataset, data_.fold_count.value_or(usual_folds), survey);
    if (!survey.unusable.empty())
      context.console.error(fmt::format("{} cannot be used:{}", counted(std::ssize(survey.unusable), "clip"),
                                        indented_list(survey.unusable, 1000)));
    context.console.result(context.json ? json_line(survey_json(dataset, survey)) : survey_text(dataset, survey));
    return survey.unusable.empty() ? exit_done : exit_partly_done;
  }

 private:
  DataArguments data_;
  bool no_audio_ = false;
  Index channel_ = 0;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace soundmark
