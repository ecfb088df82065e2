#include "report/study_output.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "data/table.h"
#include "report/chart.h"
#include "report/evaluation_output.h"
#include "report/page.h"
#include "report/text_table.h"

namespace soundmark {
namespace {

std::string points(double fraction) { return fmt::format("{:.1f}", 100 * fraction); }

std::string suffix(const StudyCell& cell) { return cell.column.empty() ? "" : ", " + cell.column; }

/// Instance accuracy is left out where it is the same as that of clips.
bool has_instances(const StudyResults& results) {
  return std::ranges::any_of(results.cells, [](const StudyCell& cell) {
    return cell.evaluation.overall.instance_accuracy != cell.evaluation.overall.accuracy;
  });
}

std::string parameters_text(std::span<const StudyCell> row) {
  const auto [least, most] = std::ranges::minmax_element(row, {}, &StudyCell::parameters);
  return with_commas(least->parameters) +
         (most->parameters > least->parameters ? " to " + with_commas(most->parameters) : "");
}

Gain gain_of(const StudyResults& results, const StudyCell& cell) {
  return gain_over(results.cells[0].evaluation, cell.evaluation);
}

std::vector<Cells> main_table(const StudyResults& results) {
  const bool instances = has_instances(results);
  std::vector<Cells> rows = {{"Model", "Parameters"}};
  for (size_t i = 0; i < results.cells.size(); ++i) {
    const StudyCell& cell = results.cells[i];
    const Summary& all = cell.evaluation.overall;
    const auto [low, high] = cell.evaluation.accuracy_interval;
    if (i % results.columns == 0)
      rows.push_back({cell.row, parameters_text(std::span(results.cells).subspan(i, results.columns))});
    const auto add = [&](const std::string& title, const std::string& value) {
      if (i < results.columns) rows[0].push_back(title + suffix(cell));
      rows.back().push_back(value);
    };
    if (instances) add("Instance", all.instance_accuracy && !cell.average ? points(*all.instance_accuracy) : "");
    add(instances ? "Grouped" : "Accuracy",
        fmt::format("{} ({:.0f} to {:.0f})", points(all.accuracy), 100 * low, 100 * high));
  }
  return rows;
}

std::vector<Cells> detail_table(const StudyResults& results) {
  std::vector<Cells> rows = {{"Cell", "Gain over the first", "Macro accuracy", "Log loss", "Steps"}};
  for (const StudyCell& cell : results.cells) {
    const Summary& all = cell.evaluation.overall;
    rows.push_back({cell.row + suffix(cell), rows.size() > 1 ? gain_text(gain_of(results, cell)) : "",
                    points(all.macro_accuracy), fmt::format("{:.3f}", all.log_loss.value_or(0)),
                    cell.steps > 0 ? with_commas(cell.steps) : ""});
  }
  return rows;
}

std::vector<Cells> class_table(const StudyResults& results, size_t column) {
  std::vector<Cells> rows = {{"Class" + suffix(results.cells[column])}};
  for (const Summary& own : results.cells[column].evaluation.classes) rows.push_back({own.name});
  for (size_t i = column; i < results.cells.size(); i += results.columns) {
    const std::vector<Summary>& classes = results.cells[i].evaluation.classes;
    rows[0].push_back(results.cells[i].row);
    for (size_t c = 1; c < rows.size(); ++c) {
      const auto own = std::ranges::find(classes, rows[c][0], &Summary::name);
      rows[c].push_back(own == classes.end() ? "" : points(own->accuracy));
    }
  }
  return rows;
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*[]<>|&#!~$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown_table(const std::vector<Cells>& rows) {
  std::string text;
  for (const Cells& row : rows) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
    if (&row != rows.data()) continue;
    for (size_t i = 0; i < row.size(); ++i) text += i == 0 ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

Json figure_json(const StudyResults& results, size_t column) {
  const std::vector<Cells> table = class_table(results, column);
  const Index bars = std::ssize(table[0]) - 1;
  const Index group = 7 * bars + 12;
  const Index right = 40 + group * (std::ssize(table) - 1);
  Json figure = {{"title", "Accuracy in % by class" + suffix(results.cells[column])},
                 {"right", right},
                 {"width", right + 200},
                 {"height", std::max<Index>(340, 40 + 18 * bars)}};
  for (Index bar = 0; bar < bars; ++bar) {
    figure["legend"].push_back({{"name", table[0][bar + 1]}, {"colour", series_colour(bar)}, {"y", 30 + 18 * bar}});
  }
  for (Index c = 1; c < std::ssize(table); ++c) {
    Json own = {{"name", table[c][0]}, {"x", 46 + (c - 1) * group}, {"middle", 7 * bars / 2}};
    for (Index bar = 0; bar < bars; ++bar) {
      const double value = parse_number(table[c][bar + 1]).value_or(0);
      own["bars"].push_back({{"x", 7 * bar}, {"value", value}, {"colour", series_colour(bar)}});
    }
    figure["groups"].push_back(own);
  }
  return figure;
}

std::string legend(const StudyResults& results) {
  return fmt::format("{} Accuracy is in %, with a 95% interval from resampling {}.{}", results.method,
                     results.located ? "locations" : "clips",
                     has_instances(results)
                         ? " Instance accuracy is that of single segments, and grouped accuracy that of clips."
                         : "");
}

}  // namespace

std::string study_text(const StudyResults& results) {
  return fmt::format("{}\n{}\n", text_table(main_table(results)), legend(results));
}

std::string study_markdown(const StudyResults& results) {
  std::string text = fmt::format("# {}\n\n{}\n\n{}\n{}", markdown_text(results.title), legend(results),
                                 markdown_table(main_table(results)), markdown_table(detail_table(results)));
  for (size_t column = 0; column < results.columns; ++column)
    text += '\n' + markdown_table(class_table(results, column));
  for (const std::string& warning : results.warnings) text += fmt::format("\nWarning: {}\n", markdown_text(warning));
  return text + fmt::format("\nMade by: {}\n", markdown_text(results.command));
}

Json study_json(const StudyResults& results) {
  Json cells = Json::array();
  for (const StudyCell& cell : results.cells) {
    const Summary& all = cell.evaluation.overall;
    const Gain gain = gain_of(results, cell);
    cells.push_back({{"row", cell.row},
                     {"column", cell.column},
                     {"parameters", cell.parameters},
                     {"steps", cell.steps},
                     {"accuracy", all.accuracy},
                     {"accuracy_low", cell.evaluation.accuracy_interval.low},
                     {"accuracy_high", cell.evaluation.accuracy_interval.high},
                     {"macro_accuracy", all.macro_accuracy},
                     {"instance_accuracy", cell.average ? Json() : Json(all.instance_accuracy.value_or(0))},
                     {"log_loss", all.log_loss.value_or(0)},
                     {"gain", gain.mean},
                     {"gain_low", gain.interval.low},
                     {"gain_high", gain.interval.high}});
  }
  return {{"title", results.title}, {"cells", cells}, {"warnings", results.warnings}};
}

std::string study_csv(const StudyResults& results) {
  const Json cells = study_json(results)["cells"];
  std::string text = csv_header(cells[0]);
  for (const Json& cell : cells) text += csv_row(cell);
  return text;
}

std::string study_classes_csv(const StudyResults& results) {
  std::string text;
  for (const StudyCell& cell : results.cells) {
    for (const Summary& own : cell.evaluation.classes) {
      const Json row = {{"row", cell.row},
                        {"column", cell.column},
                        {"class", own.name},
                        {"clips", own.clips},
                        {"accuracy", own.accuracy}};
      text += (text.empty() ? csv_header(row) : "") + csv_row(row);
    }
  }
  return text;
}

std::string study_figure(const StudyResults& results, size_t column) {
  return render_page("class_figure", {{"figure", figure_json(results, column)}});
}

std::string study_html(const StudyResults& results) {
  Json page = {{"title", results.title},
               {"method", legend(results)},
               {"command", results.command},
               {"warnings", results.warnings}};
  page["main"].push_back(main_table(results));
  page["main"].push_back(detail_table(results));
  for (size_t column = 0; column < results.columns; ++column) {
    page["figures"].push_back(figure_json(results, column));
    page["classes"].push_back(class_table(results, column));
  }
  return render_page("study_report", page);
}

}  // namespace soundmark
