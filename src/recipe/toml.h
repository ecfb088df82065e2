#pragma once

#include <string_view>

#include "base/json.h"

namespace soundmark {

/// Throws InputError with the cause alone.
Json parse_toml(std::string_view text);

}  // namespace soundmark
