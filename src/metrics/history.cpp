#include "metrics/history.h"

#include <fmt/format.h>

#include "base/text.h"

namespace soundmark {

std::string history_csv(const History& history) {
  const auto text = [](std::optional<double> value) { return value ? fmt::to_string(*value) : std::string(); };
  std::string csv =
      "epoch,step,learning_rate,loss,accuracy,validation_loss,validation_instance_accuracy,validation_accuracy,"
      "network\n";
  for (const Epoch& e : history) {
    csv += fmt::format("{},{},{},{},{},{},{},{},{}\n", e.epoch, e.step, e.learning_rate, e.loss, e.accuracy,
                       text(e.validation_loss), text(e.validation_instance_accuracy), text(e.validation_accuracy),
                       e.network);
  }
  return csv;
}

History parse_history(std::string_view csv) {
  History history;
  for (const std::string_view line : split(csv, '\n')) {
    const std::vector<std::string_view> cells = split(trim(line), ',');
    const auto number = [&](size_t column) {
      return column < cells.size() ? parse_number(cells[column]) : std::nullopt;
    };
    if (!number(0)) continue;
    history.push_back({number(0).value_or(0), number(1).value_or(0), number(2).value_or(0), number(3).value_or(0),
                       number(4).value_or(0), number(5), number(6), number(7), number(8).value_or(1)});
  }
  return history;
}

}  // namespace soundmark
