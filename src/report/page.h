#pragma once

#include <map>
#include <string>

#include "base/json.h"

namespace soundmark {

/// Fills one of the files of templates/, which may include the others. Every value is escaped. `drawings` are markup
/// that holds none of the user's text, and are included by name.
std::string render_page(const std::string& name, const Json& values,
                        const std::map<std::string, std::string>& drawings = {});

}  // namespace soundmark
