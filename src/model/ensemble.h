#pragma once

#include "model/model.h"

namespace soundmark {

/// One model or more, whose probabilities are averaged. A label that a member lacks gets none from it.
class Ensemble {
 public:
  static constexpr Index most_members = 256;

  /// Members with shorter windows get the longest, with as many more segments. Throws InputError if they cannot hear
  /// the same samples.
  explicit Ensemble(std::vector<Model> members);

  const std::vector<Model>& members() const { return members_; }
  const std::vector<std::string>& labels() const { return labels_; }

  /// The first member's. All have its rate and window.
  const FrontEndOptions& front_end() const { return members_[0].front_end; }

  /// For each logit of `member`, its position in `labels`.
  std::vector<Index> places(const Model& member) const;

  /// The mean of the members'.
  double threshold() const;

  /// Those that any member was trained on.
  std::vector<std::string> devices() const;

 private:
  std::vector<Model> members_;
  std::vector<std::string> labels_;
};

}  // namespace soundmark
