#include "base/fields.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"

namespace soundmark {
namespace {

constexpr size_t longest_list = 16;

std::string shown(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json value_of(const Fields::Target& target) {
  return std::visit(Overloaded{[](const Fields::Choice& choice) { return Json(choice.names.at(choice.get())); },
                               [](const auto* value) { return Json(*value); }},
                    target);
}

double number_in(const Json& value, Range range) {
  if (value.is_string() && parse_number(value.get<std::string>())) throw InputError("must be a number without quotes");
  if (!value.is_number() || !(value >= range.low && value <= range.high)) {
    throw InputError("must be a number from {} to {}", range.low, range.high);
  }
  return value;
}

Index whole_number_in(const Json& value, Range range) {
  const double number = number_in(value, range);
  if (number != std::floor(number)) throw InputError("must be a whole number");
  return static_cast<Index>(number);
}

void assign(const Fields::Target& target, const Json& value, Range range) {
  const auto text = [&] {
    if (!value.is_string()) throw InputError("must be text in quotes");
    return value.get<std::string>();
  };
  const auto assign_flag = [&](bool* flag) {
    if (!value.is_boolean()) throw InputError("must be true or false");
    *flag = value;
  };
  const auto assign_list = [&](std::vector<Index>* list) {
    const Json items = value.is_array() ? value : Json::array({value});
    if (items.empty() || items.size() > longest_list) throw InputError("must list 1 to {} numbers", longest_list);
    list->clear();
    for (const Json& item : items) list->push_back(whole_number_in(item, range));
  };
  const auto assign_choice = [&](const Fields::Choice& choice) {
    const auto found = std::ranges::find(choice.names, lower(trim(text())));
    if (found == choice.names.end()) throw InputError("is not known; {}", suggest(text(), choice.names));
    choice.set(found - choice.names.begin());
  };
  std::visit(Overloaded{assign_flag, assign_list, assign_choice, [&](std::string* string) { *string = text(); },
                        [&](Index* number) { *number = whole_number_in(value, range); },
                        [&](double* number) { *number = number_in(value, range); }},
             target);
}

void assign_named(const std::string& key, const Fields::Target& target, const Json& value, Range range) {
  try {
    assign(target, value, range);
  } catch (const InputError& error) {
    throw InputError("{} = {} {}", key, value.is_structured() ? "[...]" : shown(value), error.what());
  }
}

/// What someone who types `text` after an equals sign means: a flag, a number, numbers with commas, or a word.
Json typed_value(std::string_view text) {
  if (lower(text) == "true" || lower(text) == "false") return lower(text) == "true";
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  Json numbers = Json::array();
  for (const std::string_view part : split(bracketed ? text.substr(1, text.size() - 2) : text, ',')) {
    const auto number = parse_number(trim(part));
    if (!number) return std::string(text);
    numbers.push_back(*number);
  }
  return numbers.size() == 1 ? numbers[0] : numbers;
}

}  // namespace

void Fields::add(std::string_view key, Target target, Range range, std::string_view help) {
  fields_.push_back({std::string(key), std::move(target), range, std::string(help), later_});
}

Fields::Field& Fields::find(std::string_view key) {
  const auto found = std::ranges::find(fields_, key, &Field::key);
  if (found != fields_.end()) return *found;
  std::vector<std::string> keys;
  for (const Field& field : fields_) keys.push_back(field.key);
  throw InputError("there is no setting '{}'; {}", key, suggest(key, keys));
}

void Fields::read_section(const Json& section, const std::string& prefix, std::vector<std::string>& seen) {
  if (!section.is_object()) throw InputError("settings must be keys with values");
  for (const auto& [name, value] : section.items()) {
    if (value.is_object() && prefix.empty()) {
      read_section(value, name + ".", seen);
    } else {
      const Field& field = find(prefix + name);
      assign_named(field.key, field.target, value, field.range);
      seen.push_back(field.key);
    }
  }
}

void Fields::read(const Json& document, Missing missing) {
  std::vector<std::string> seen;
  read_section(document, "", seen);
  for (const Field& field : fields_) {
    if (missing == Missing::refuse && !field.later && std::ranges::find(seen, field.key) == seen.end()) {
      throw InputError("the setting '{}' is missing", field.key);
    }
  }
}

void Fields::set(std::string_view key, std::string_view text) {
  const Field& field = find(trim(key));
  const bool verbatim = std::holds_alternative<std::string*>(field.target);
  assign_named(field.key, field.target, verbatim ? Json(text) : typed_value(trim(text)), field.range);
}

void Fields::check() {
  for (const Field& field : fields_) assign_named(field.key, field.target, value_of(field.target), field.range);
}

Json Fields::json() const {
  Json document = Json::object();
  for (const Field& field : fields_) {
    Json* place = &document;
    for (const std::string_view part : split(field.key, '.')) place = &(*place)[std::string(part)];
    *place = value_of(field.target);
  }
  return document;
}

std::string Fields::identity_beside(const Fields& defaults) const {
  Fields counted;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (!field.later || value_of(field.target) != value_of(defaults.fields_[i].target))
      counted.fields_.push_back(field);
  }
  return shown(counted.json());
}

std::string Fields::toml() const {
  std::string text;
  std::string_view section;
  for (const Field& field : fields_) {
    const std::vector<std::string_view> parts = split(field.key, '.');
    if (parts.size() > 1 && parts[0] != section) {
      section = parts[0];
      text += fmt::format("\n[{}]\n", section);
    }
    // JSON's spelling of flags, numbers, lists and strings is also TOML's.
    text +=
        fmt::format("{:<31} # {}\n", fmt::format("{} = {}", parts.back(), shown(value_of(field.target))), field.help);
  }
  return text;
}

}  // namespace soundmark
