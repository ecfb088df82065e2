#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "metrics/metrics.h"
#include "report/text_table.h"

namespace soundmark {

/// The main figures as sentences.
std::vector<std::string> evaluation_headlines(const Trials& trials, const Evaluation& evaluation);

/// The tables by run, device and class, each with its header first. Those of a single row are left out.
std::vector<std::vector<Cells>> evaluation_tables(const Evaluation& evaluation);

/// All of that for a terminal, with the confusion matrix if it fits one.
std::string evaluation_text(const Trials& trials, const Evaluation& evaluation);

Json evaluation_json(const Trials& trials, const Evaluation& evaluation);

/// "+1.5 (-0.3 to +3.2)", in points.
std::string gain_text(const Gain& gain);

/// One line of JSON. Bytes of names that are not UTF-8 are replaced.
std::string json_line(const Json& value);

}  // namespace soundmark
