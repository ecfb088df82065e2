#pragma once

#include <nlohmann/json_fwd.hpp>

namespace soundmark {

/// Only declared here, because the definition is slow to compile: include <nlohmann/json.hpp> to use one.
using Json = nlohmann::ordered_json;

}  // namespace soundmark
