#include "data/survey.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "data/clip_reader.h"
#include "data/folds.h"

namespace soundmark {
namespace {

std::vector<Share> shares(const Dataset& dataset, const std::vector<std::string>& names, Index Clip::* member) {
  std::vector<Share> result(names.size());
  for (size_t i = 0; i < names.size(); ++i) result[i].name = names[i];
  std::set<std::pair<Index, Index>> places;
  for (const Clip& clip : dataset.clips) {
    if (clip.*member < 0) continue;
    ++result[clip.*member].clips;
    if (clip.group >= 0 && places.emplace(clip.*member, clip.group).second) ++result[clip.*member].groups;
  }
  std::ranges::sort(result, {}, &Share::name);
  return result;
}

}  // namespace

void survey_audio(Dataset& dataset, Index channel, ThreadPool& threads, Observer& observer, Survey& survey) {
  struct Finding {
    AudioInfo info;
    std::string error;
  };
  hash_clips(dataset, dataset.all(), threads);
  const auto examine = [](ClipReader& reader, Index clip) -> Finding {
    try {
      return {reader.open(clip).info()};
    } catch (const InputError& error) {
      return {{}, error.what()};
    }
  };
  std::unordered_map<std::string_view, const Clip*> by_content;
  ClipPass{dataset, 0, channel, threads}.in_order(dataset.all(), examine, [&](Index i, const Finding& finding) {
    const Clip& clip = dataset.clips[i];
    observer.progress("Decoding", i + 1, std::ssize(dataset.clips), {});
    if (!finding.error.empty()) {
      survey.unusable.push_back(dataset.place(clip) + finding.error);
      return;
    }
    survey.durations_s.push_back(finding.info.duration_s);
    ++survey.formats[{finding.info.sample_rate, finding.info.channels}];
    survey.problems.insert(survey.problems.end(), finding.info.warnings.begin(), finding.info.warnings.end());
    if (finding.info.silent) {
      survey.problems.push_back(clip.title() + " is digital silence");
    } else if (const auto [first, fresh] = by_content.try_emplace(clip.content, &clip); !fresh) {
      survey.problems.push_back(fmt::format("{} is a copy of {}{}", clip.title(), first->second->title(),
                                            clip.label == first->second->label ? "" : ", under another label"));
    }
  });
  std::ranges::sort(survey.durations_s);
}

void survey_lists(const Dataset& dataset, Index fold_count, Survey& survey) {
  survey.classes = shares(dataset, dataset.labels, &Clip::label);
  survey.devices = shares(dataset, dataset.devices, &Clip::device);
  std::vector<std::string> problems;
  try {
    problems = fold_problems(dataset,
                             dataset.folds.empty() ? make_folds(dataset, dataset.all(), fold_count, 0) : dataset.folds);
  } catch (const InputError& error) {
    problems = {error.what()};
  }
  if (dataset.labels.size() < 2) problems.emplace_back("there is only one class; a classifier needs two");
  std::vector<Index> tests(dataset.clips.size());
  for (const Fold& fold : dataset.folds) {
    for (const Index clip : fold.test) ++tests[clip];
  }
  if (const Index repeated = std::ranges::count_if(tests, [](Index count) { return count > 1; }); repeated > 0) {
    problems.push_back(fmt::format("more than one fold tests {}", counted(repeated, "clip")));
  }
  survey.problems.insert(survey.problems.begin(), problems.begin(), problems.end());
}

}  // namespace soundmark
