#include "train/transfer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "data/answer_table.h"
#include "data/names.h"
#include "metrics/predictions.h"
#include "model/joining.h"
#include "model/model_file.h"

namespace soundmark {
namespace {

using Answers = std::vector<std::vector<double>>;

void take_logarithms(Answers& answers) {
  for (std::vector<double>& answer : answers) {
    for (double& value : answer) value = std::log(std::max(value, 1e-12));
  }
}

void require_labels(const Path& teacher, const std::vector<Index>& places, const std::vector<std::string>& labels) {
  const size_t missing = std::ranges::find(places, -1) - places.begin();
  if (missing < labels.size()) {
    throw InputError("the teacher {} says nothing of '{}'; it must know every label", teacher, labels[missing]);
  }
}

Answers ask_model(const Model& model, const Path& path, const Dataset& dataset, const Job& job,
                  const std::vector<std::string>& labels, const Resources& resources) {
  const Scorer scorer(Ensemble({model}), resources.threads);
  const Names known(scorer.labels());
  std::vector<Index> places(labels.size());
  std::ranges::transform(labels, places.begin(), [&](const std::string& label) { return known.find(label); });
  require_labels(path, places, labels);
  Answers answers(job.clips.size());
  const Predictor predictor{scorer, job.channel, resources.threads, resources.observer};
  predictor.run(dataset, job.clips, [&](Index i, const Prediction& prediction) {
    if (!prediction.error.empty()) throw InputError("{}", prediction.error);
    for (const Index place : places) answers[i].push_back(prediction.scores.probabilities[place]);
  });
  take_logarithms(answers);
  return answers;
}

Answers ask_table(const Path& path, const Dataset& dataset, const Job& job, const std::vector<std::string>& labels) {
  const ClipList list = read_answer_table(path);
  const std::vector<Index> columns = label_columns(list, labels);
  require_labels(path, columns, labels);
  if (columns.empty())
    throw InputError("{} needs a column of logits for each label, with the label as its header", path);
  const ClipFinder finder(dataset);
  Answers by_clip(dataset.clips.size());
  bool probabilities = true;
  for (const TableRow& row : list.rows) {
    const Index clip = finder.find(list.name(row));
    if (!std::ranges::binary_search(job.clips, clip)) continue;
    std::vector<double> answer;
    for (const Index column : columns) {
      const std::optional<double> value = parse_decimal(row.cell(column));
      if (!value || std::abs(*value) > 1e6) {
        throw InputError("{}: '{}' under {} is not a logit", list.place(row), row.cell(column), list.header[column]);
      }
      answer.push_back(*value);
    }
    probabilities &= std::ranges::min(answer) >= 0 && std::reduce(answer.begin(), answer.end()) < 1.02;
    if (!by_clip[clip].empty() && by_clip[clip] != answer) {
      throw InputError("{}: {} already has other logits", list.place(row), list.name(row));
    }
    by_clip[clip] = answer;
  }
  Answers answers;
  std::vector<std::string> missing;
  for (const Index clip : job.clips) {
    if (answers.emplace_back(by_clip[clip]).empty()) missing.push_back(dataset.clips[clip].title());
  }
  if (!missing.empty())
    throw InputError("{} has no logits for these training clips:{}", path, indented_list(missing, 5));
  if (probabilities) take_logarithms(answers);
  return answers;
}

bool is_teacher_table(const Path& path) {
  const std::string ending = lower(path.extension().native());
  return ending == ".csv" || ending == ".tsv" || ending == ".txt";
}

}  // namespace

std::vector<Model> fair_models(const Path& path, const Dataset& dataset, const Job& job) {
  std::vector<Model> models = load_models(path);
  std::erase_if(models, [&](const Model& model) { return count_trained_on(model, dataset, job.test) > 0; });
  if (models.empty()) {
    throw InputError(
        "{} was trained on clips that {} is to be tested on, which would flatter the score. Give a model that was not, "
        "or the folder of a cross-validation with the same folds",
        path, job.output);
  }
  return models;
}

void start_from(const Model& source, Index network, const Recipe& recipe, Model& model) {
  const Index classes = std::ssize(model.labels);
  const std::vector<WeightSpec> specs = model.graph.weights();
  const std::vector<WeightSpec> other = recipe.network_graph(classes + 1).weights();
  const Names known(source.labels);
  for (size_t i = 0; i < specs.size(); ++i) {
    const bool by_class = specs[i].shape != other[i].shape;
    std::vector<Index> shape = specs[i].shape;
    if (by_class) shape[0] = std::ssize(source.labels);
    const auto found = source.tensors.find(copy_prefix(network, recipe.training.networks) + specs[i].name);
    if (found == source.tensors.end() || found->second.shape != shape) {
      throw InputError("it lacks the weights {}; start from a model as training wrote it, not from an export",
                       specs[i].name);
    }
    const Index size = specs[i].size() / specs[i].shape[0];
    for (Index row = 0; row < specs[i].shape[0]; ++row) {
      const Index from = by_class ? known.find(model.labels[row]) : row;
      if (from >= 0)
        std::copy_n(found->second.data() + from * size, size, model.tensors.at(specs[i].name).data() + row * size);
    }
  }
}

Lessons ask_teachers(const Dataset& dataset, const Job& job, const std::vector<std::string>& labels,
                     const Resources& resources) {
  Lessons lessons;
  double count = 0;
  const auto add = [&](const Answers& answers) {
    lessons.logits.resize(dataset.clips.size());
    ++count;
    for (size_t i = 0; i < answers.size(); ++i) {
      std::vector<float>& mean = lessons.logits[job.clips[i]];
      mean.resize(labels.size());
      for (size_t c = 0; c < mean.size(); ++c) mean[c] += static_cast<float>((answers[i][c] - mean[c]) / count);
    }
  };
  for (const Path& teacher : job.teachers) {
    if (is_teacher_table(teacher)) {
      add(ask_table(teacher, dataset, job, labels));
      continue;
    }
    for (const Model& model : fair_models(teacher, dataset, job)) {
      add(ask_model(model, teacher, dataset, job, labels, resources));
      lessons.trained_on.add(model.trained_on);
    }
  }
  return lessons;
}

}  // namespace soundmark
