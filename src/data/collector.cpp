#include "data/collector.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "data/unicode.h"
#include "model/model.h"
#include "runtime/scores.h"

namespace soundmark {
namespace {

constexpr size_t most_fold_places = size_t{1} << 27;

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

struct Origin {
  std::string location;
  std::string_view device;
};

/// What the DCASE sets put in a name: b020_90_100.wav, or airport-barcelona-0-0-a.wav with a further number in 2022.
std::optional<Origin> origin_in_name(std::string_view name) {
  name = split(name, '/').back();
  name = name.substr(0, name.rfind('.'));
  if (const auto parts = split(name, '_'); parts.size() == 3 && parts[0].size() == 4 && !is_digits(parts[0]) &&
                                           is_digits(parts[0].substr(1)) && is_digits(parts[1]) &&
                                           is_digits(parts[2])) {
    return Origin{std::string(parts[0])};
  }
  const auto parts = split(name, '-');
  if (parts.size() < 5 || parts.size() > 6 || is_digits(parts[1]) ||
      !std::all_of(parts.begin() + 2, parts.end() - 1, is_digits) || parts.back().size() > 2 ||
      is_digits(parts.back())) {
    return std::nullopt;
  }
  return Origin{fmt::format("{}-{}", parts[1], parts[2]), parts.back()};
}

/// Why a stretch is nothing to learn from, if so.
std::string_view reason_to_pass_over(const Stretch& stretch, std::string_view label) {
  if (stretch.start_s == stretch.end_s) return "is a point, and not a stretch";
  if (label.empty()) return "has no label";
  if (label.ends_with('?')) return "is marked uncertain; take the question mark off to use it";
  return lower(label) == silence_label ? "is silence, which needs no training" : "";
}

}  // namespace

void Collector::refuse(std::string_view place, std::string_view cause) {
  problems_.push_back(fmt::format("{}: {}", place, cause));
}

void Collector::add(Entry entry) {
  Clip& clip = entry.clip;
  const std::string title = clip.title();
  if (const std::string_view reason = clip.stretch ? reason_to_pass_over(*clip.stretch, entry.label) : "";
      !reason.empty()) {
    unlabelled_.push_back(fmt::format("{} {}", entry.place, reason));
    if (entry.label.ends_with('?')) doubted_.emplace(entry.label.substr(0, entry.label.size() - 1));
  } else if (entry.label.empty()) {
    refuse(entry.place, title + " has no label");
  } else if (entry.label.size() > 200 || entry.label.find_first_of("\r\n\t") != std::string_view::npos) {
    refuse(
        entry.place,
        title + " has a label with a line break or a tab, or of over 200 bytes; look for a stray quote or separator");
  } else if (const auto [earlier, fresh] = seen_.try_emplace(title, std::ssize(dataset_.clips)); fresh) {
    clip.label = labels_.add(entry.label);
    if (!entry.group.empty()) clip.group = groups_.add(entry.group);
    if (!entry.device.empty()) clip.device = devices_.add(entry.device);
    dataset_.clips.push_back(std::move(clip));
    folds_.push_back(entry.fold);
  } else {
    const Clip& first = dataset_.clips[earlier->second];
    const std::string there = first.line > 0 ? fmt::format("on line {}", first.line) : "in an earlier row";
    if (labels_.find(entry.label) == first.label) {
      repeats_.push_back(fmt::format("{}: {} is {} too", entry.place, title, there));
    } else {
      refuse(entry.place, fmt::format("{} is '{}' here, but has another label {}", title, entry.label, there));
    }
  }
}

void Collector::check_classes() const {
  if (labels_.size() <= most_classes) return;
  throw InputError(
      "{} has over {} different labels, which is the limit; see that the column of labels is the right one",
      dataset_.source, with_commas(most_classes));
}

void Collector::warn_of_labels(Observer& observer) const {
  for (const std::string& variant : labels_.variants())
    observer.warn(fmt::format("the labels {} count as one class", variant));
  std::map<std::string, std::string> plain;
  for (const std::string& label : dataset_.labels) {
    if (const auto [alike, fresh] = plain.try_emplace(without_accents(name_key(label)), label); !fresh) {
      observer.warn(fmt::format("the labels '{}' and '{}' differ only in accents, and count as two classes",
                                alike->second, label));
    }
  }
  for (const std::string& label : doubted_) {
    if (!label.empty() && labels_.find(label) < 0)
      observer.warn(fmt::format("'{}' is no class, since all its stretches end in a question mark", label));
  }
}

void Collector::warn_of_overlaps(Observer& observer) const {
  constexpr double slip_s = 1;
  std::vector<std::string> overlaps;
  const Clip* longest = nullptr;  // of those so far in this file, the one that ends last
  double end_s = 0;
  for (const Clip& clip : dataset_.clips) {
    if (!clip.stretch) continue;
    if (!longest || longest->name != clip.name) end_s = 0;
    if (clip.stretch->start_s + slip_s < end_s && longest->label != clip.label)
      overlaps.push_back(longest->title() + " and " + clip.title());
    if (clip.stretch->end_s > end_s) longest = &clip;
    end_s = std::max(end_s, clip.stretch->end_s);
  }
  if (!overlaps.empty())
    observer.warn("stretches with different labels overlap, so that sound counts for both:" +
                  indented_list(overlaps, 5));
}

void Collector::read_origins() {
  if (!std::ranges::all_of(dataset_.clips, [](const Clip& clip) { return origin_in_name(clip.name).has_value(); }))
    return;
  for (Clip& clip : dataset_.clips) {
    const Origin origin = origin_in_name(clip.name).value_or(Origin{});
    clip.group = groups_.add(origin.location);
    if (clip.device < 0 && !origin.device.empty()) clip.device = devices_.add(origin.device);
  }
}

void Collector::order_stretches() {
  if (std::ranges::none_of(dataset_.clips, [](const Clip& clip) { return clip.stretch.has_value(); })) return;
  Selection order = dataset_.all();
  std::ranges::sort(order, {}, [&](Index i) { return std::tie(dataset_.clips[i].name, dataset_.clips[i].stretch); });
  const std::vector<Clip> clips = std::exchange(dataset_.clips, {});
  const std::vector<Index> folds = std::exchange(folds_, {});
  for (const Index i : order) {
    Clip& clip = dataset_.clips.emplace_back(clips[i]);
    if (clip.group < 0) clip.group = groups_.add(clip.name);
    folds_.push_back(folds[i]);
  }
}

void Collector::make_folds() {
  std::map<Index, Fold> by_number;
  for (const Index number : folds_) by_number[number].number = number;
  by_number.erase(-1);
  if (by_number.size() * folds_.size() > most_fold_places) {
    throw InputError("{} has {} folds of {} clips; the limit for their product is {}", dataset_.source,
                     by_number.size(), folds_.size(), most_fold_places);
  }
  for (auto& [number, fold] : by_number) {
    for (Index i = 0; i < std::ssize(folds_); ++i) (folds_[i] == number ? fold.test : fold.train).push_back(i);
    dataset_.folds.push_back(std::move(fold));
  }
}

Dataset Collector::finish(bool locations_from_names, Observer& observer) && {
  if (!problems_.empty()) throw InputError("{} cannot be used:{}", dataset_.source, indented_list(problems_, 1000));
  check_classes();
  if (dataset_.clips.empty())
    throw InputError("{} has no labelled stretches{}", dataset_.source, indented_list(unlabelled_, 5));
  if (!repeats_.empty()) observer.warn(fmt::format("repeated rows count once:{}", indented_list(repeats_, 5)));
  if (!unlabelled_.empty()) observer.warn(fmt::format("some rows are left out:{}", indented_list(unlabelled_, 5)));
  if (locations_from_names) read_origins();
  order_stretches();
  make_folds();
  const std::vector<std::string> labels = labels_.spellings();
  dataset_.labels = labels;
  std::ranges::sort(dataset_.labels);
  for (Clip& clip : dataset_.clips) {
    clip.label = std::ranges::lower_bound(dataset_.labels, labels[clip.label]) - dataset_.labels.begin();
  }
  warn_of_labels(observer);
  warn_of_overlaps(observer);
  dataset_.groups = groups_.spellings();
  dataset_.devices = devices_.spellings();
  return std::move(dataset_);
}

}  // namespace soundmark
