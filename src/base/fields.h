#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.h"
#include "base/numbers.h"

namespace soundmark {

/// The allowed values of a number, or of each number in a list. Both ends are included.
struct Range {
  double low = 0;
  double high = 0;
};

/// The members of an options struct, declared once for TOML, JSON, `--set`, help and checks. A struct has a method
/// `void declare(Fields&)` that adds them. Fields point into the struct, which must outlive them.
class Fields {
 public:
  /// An enum whose values count from zero in the order of `names`.
  struct Choice {
    std::vector<std::string> names;
    std::function<size_t()> get;
    std::function<void(size_t)> set;
  };
  using Target = std::variant<bool*, Index*, double*, std::string*, std::vector<Index>*, Choice>;

  struct Field {
    std::string key;
    Target target;
    Range range;
    std::string help;
    bool later;
  };

  /// What `read` does about a field that the document lacks.
  enum class Missing { keep, refuse };

  template <class Options>
  static Fields of(Options& options) {
    Fields fields;
    options.declare(fields);
    return fields;
  }

  /// The options as text for hashing. A setting that was added in a later release counts only where it is not at its
  /// default, so that the hashes of earlier releases still match.
  template <class Options>
  static std::string identity(Options options) {
    Options defaults;
    return of(options).identity_beside(of(defaults));
  }

  /// Marks the fields that follow as newer than the first release. Their defaults must give that release's behaviour,
  /// since documents may lack them.
  void added_later() { later_ = true; }

  void add(std::string_view key, Target target, Range range = {}, std::string_view help = {});

  template <class Enum>
  void choice(std::string_view key, Enum* value, std::vector<std::string> names, std::string_view help = {}) {
    const auto get = [value] { return static_cast<size_t>(*value); };
    const auto set = [value](size_t index) { *value = static_cast<Enum>(index); };
    add(key, Choice{std::move(names), get, set}, {}, help);
  }

  /// Adds the fields of `options` as `name.key`.
  template <class Options>
  void section(std::string_view name, Options& options) {
    for (Field& field : of(options).fields_) {
      field.key = std::string(name) + "." + field.key;
      fields_.push_back(std::move(field));
    }
  }

  /// These throw InputError for an unknown key, and for a value of the wrong type or out of range.
  void read(const Json& document, Missing missing);
  void set(std::string_view key, std::string_view text);

  /// Throws InputError if a present value is out of range.
  void check();

  const std::vector<Field>& all() const { return fields_; }

  Json json() const;

  /// TOML with each field's help as a comment.
  std::string toml() const;

 private:
  std::string identity_beside(const Fields& defaults) const;
  Field& find(std::string_view key);
  void read_section(const Json& section, const std::string& prefix, std::vector<std::string>& seen);

  std::vector<Field> fields_;
  bool later_ = false;
};

}  // namespace soundmark
