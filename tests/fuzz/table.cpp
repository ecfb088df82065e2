// Tables, as a data set, as a list of its clips, and as answers for it.

#include "data/survey.h"
#include "fuzz.h"
#include "metrics/predictions.h"

namespace soundmark {

void take(std::string_view bytes) {
  const Path path = as_file("list.csv", bytes);
  Observer nobody;
  const Dataset dataset = load_dataset(path, {}, nobody);
  Survey survey;
  survey_lists(dataset, 2, survey);
  require(!select_listed(dataset, path).empty());
  Trials trials(dataset);
  add_table_run(trials, path, nullptr);
  if (bytes.size() % 16 == 0) require(evaluate(trials).overall.accuracy <= 1);
}

}  // namespace soundmark
