#include "model/ensemble.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace soundmark {
namespace {

void lengthen_window(FrontEndOptions& options, const FrontEndOptions& longest) {
  const Index own = options.window_samples();
  if (own == longest.window_samples()) return;
  if (options.peak_normalise) {
    throw InputError("a model that normalises windows of {} s cannot join one with windows of {} s", options.window_s,
                     longest.window_s);
  }
  options.segment_frames = options.frames_per_segment();
  options.segments = ceil_div(options.segments * longest.window_samples(), own);
  options.window_s = longest.window_s;
  options.check();
}

std::vector<std::string> union_of(const std::vector<Model>& members, std::vector<std::string> Model::* names) {
  std::set<std::string> all;
  for (const Model& member : members) all.insert((member.*names).begin(), (member.*names).end());
  return {all.begin(), all.end()};
}

}  // namespace

Ensemble::Ensemble(std::vector<Model> members)
    : members_(std::move(members)), labels_(union_of(members_, &Model::labels)) {
  if (std::ssize(members_) > most_members || std::ssize(labels_) > most_classes) {
    throw InputError("an ensemble may have {} models and {} labels", most_members, most_classes);
  }
  const FrontEndOptions longest =
      std::ranges::max_element(members_, {}, [](const Model& model) { return model.front_end.window_s; })->front_end;
  for (Model& member : members_) {
    if (member.front_end.sample_rate != longest.sample_rate) {
      throw InputError("the models of an ensemble need one sample rate, and these have {} and {} Hz",
                       member.front_end.sample_rate, longest.sample_rate);
    }
    lengthen_window(member.front_end, longest);
  }
}

std::vector<Index> Ensemble::places(const Model& member) const {
  std::vector<Index> result;
  for (const std::string& label : member.labels)
    result.push_back(std::ranges::lower_bound(labels_, label) - labels_.begin());
  return result;
}

double Ensemble::threshold() const {
  double sum = 0;
  for (const Model& member : members_) sum += member.calibration.threshold;
  return sum / static_cast<double>(members_.size());
}

std::vector<std::string> Ensemble::devices() const { return union_of(members_, &Model::devices); }

}  // namespace soundmark
