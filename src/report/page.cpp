#include "report/page.h"

#include <inja/inja.hpp>

#include "report/evaluation_output.h"

namespace soundmark {

/// The files of templates/, built in by CMake.
const std::map<std::string, std::string_view>& report_templates();

std::string render_page(const std::string& name, const Json& values,
                        const std::map<std::string, std::string>& drawings) {
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_search_included_templates_in_files(false);
  templates.set_include_callback([&](const auto& /*folder*/, const std::string& part) {
    return templates.parse(drawings.contains(part) ? drawings.at(part) : report_templates().at(part));
  });
  // By way of text, which replaces the bytes of names that are not UTF-8.
  return templates.render(report_templates().at(name), inja::json::parse(json_line(values)));
}

}  // namespace soundmark
