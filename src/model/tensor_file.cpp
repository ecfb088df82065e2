#include "model/tensor_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace soundmark {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr uint64_t most_header_bytes = 8 << 20;
constexpr int most_depth = 16;

/// Safetensors' names, in the order of WeightType.
constexpr std::array<std::string_view, 3> type_names = {"F32", "F16", "I8"};

/// A file, or its bytes in memory.
struct Source {
  Index size;
  std::function<void(Index offset, void* out, Index bytes)> read;
};

std::string checksum(const std::string& document, const StoredTensors& tensors) {
  Hash hash;
  hash.add(document);
  for (const auto& [name, tensor] : tensors) hash.add(fmt::format("{}{}", name, tensor.shape)).add(tensor.bytes);
  return hash.hex();
}

/// It gives a sorted map, since an ordered one takes quadratic time on very many keys. So does a parser with a callback
/// if it keeps what it reads, and the depth is therefore checked in a pass that keeps nothing.
nlohmann::json parse(const std::string& text) {
  std::ignore = nlohmann::json::parse(text, [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > most_depth) throw InputError("its header is nested more than {} deep", most_depth);
    return false;
  });
  return nlohmann::json::parse(text);
}

std::string read_header(const Source& file, FileKind kind) {
  uint64_t size = 0;
  char brace = 0;
  if (file.size == 0) throw InputError("it is empty");
  if (file.size > 8) {
    file.read(0, &size, sizeof(size));
    file.read(sizeof(size), &brace, 1);
  }
  if (brace != '{' || size > most_header_bytes) throw InputError("it is not a Soundmark {}", kind.name);
  if (8 + static_cast<Index>(size) > file.size) throw InputError("it is cut short within its header; copy it again");
  std::string header(size, '\0');
  file.read(sizeof(size), header.data(), std::ssize(header));
  return header;
}

void check_kind(const nlohmann::json& document, FileKind kind) {
  const std::string name = document.at("kind");
  const Index format = stored_integer(document.at("format"));
  if (name != kind.name) throw InputError("it is a {}, not a {}", name, kind.name);
  if (format > kind.format) {
    throw InputError("it has format {}, from a newer Soundmark; this one reads up to {}", format, kind.format);
  }
}

/// Checks the table of tensors against the file's size, and only then reads them.
StoredTensors read_tensors(const Source& file, Index start, const nlohmann::json& table) {
  const Index available = file.size - start;
  StoredTensors tensors;
  std::map<std::string, std::pair<Index, Index>> places;
  Index total = 0;
  for (const auto& [name, entry] : table.items()) {
    if (name == "__metadata__") continue;
    const Index begin = stored_integer(entry.at("data_offsets").at(0));
    const Index end = stored_integer(entry.at("data_offsets").at(1));
    const auto* const known = std::ranges::find(type_names, entry.at("dtype").get<std::string>());
    const auto type = known == type_names.end() ? WeightType{} : static_cast<WeightType>(known - type_names.begin());
    tensors[name] = {type, stored_integers(entry.at("shape"))};
    auto bytes = static_cast<double>(bytes_per_value(type));
    for (const Index extent : tensors[name].shape) bytes *= static_cast<double>(std::max<Index>(extent, 0));
    if (known == type_names.end() || begin < 0 || begin % bytes_per_value(type) != 0 || end <= begin ||
        bytes != static_cast<double>(end - begin)) {
      throw InputError("its tensor {} has an impossible type, shape or place", name);
    }
    if (end > available) throw InputError("it is cut short: {} lies past its end; copy it again", name);
    places[name] = {begin, end - begin};
    total += end - begin;
  }
  if (total != available) throw InputError("it is damaged: its tensors take {} bytes of its {}", total, available);

  const auto owner = std::make_shared<const Buffer>(ceil_div(total, 4));
  if (total > 0) file.read(start, owner->data(), total);
  for (auto& [name, tensor] : tensors) {
    const auto [begin, size] = places[name];
    tensor.bytes = {reinterpret_cast<const char*>(owner->data()) + begin, static_cast<size_t>(size)};
    tensor.owner = owner;
  }
  return tensors;
}

void load(const Source& file, FileKind kind, const ContentReader& read) {
  try {
    const std::string header = read_header(file, kind);
    const nlohmann::json table = parse(header);
    if (!table.contains("/__metadata__/soundmark"_json_pointer)) {
      throw InputError("it is not a Soundmark {}; it may be from another program", kind.name);
    }
    const std::string text = table["__metadata__"]["soundmark"];
    const nlohmann::json document = parse(text);
    check_kind(document, kind);
    const StoredTensors stored = read_tensors(file, 8 + std::ssize(header), table);
    if (table["__metadata__"].at("checksum") != checksum(text, stored)) {
      throw InputError("it is damaged or was altered: its checksum does not match; copy it again");
    }
    Tensors tensors = decode_tensors(stored);
    read(Json(document), tensors);
  } catch (const Json::exception& error) {
    throw InputError("its header is damaged ({})", std::string_view(error.what()).substr(0, 160));
  }
}

}  // namespace

Index stored_integer(const Json& value) {
  if (!value.is_number_integer()) throw InputError("its header is damaged (a whole number is missing)");
  return value;
}

std::vector<Index> stored_integers(const Json& list) {
  std::vector<Index> values;
  std::ranges::transform(list.get_ref<const Json::array_t&>(), std::back_inserter(values), stored_integer);
  return values;
}

void save_tensor_file(const Path& path, FileKind kind, const Json& document, const Tensors& tensors, WeightType type) {
  Json stamped = {{"kind", kind.name}, {"format", kind.format}};
  stamped.update(document);
  const std::string text = stamped.dump(-1, ' ', false, Json::error_handler_t::replace);
  const StoredTensors stored = encode_tensors(tensors, type);
  Json table = {{"__metadata__", {{"soundmark", text}, {"checksum", checksum(text, stored)}}}};
  // Floats come first, so that every value is aligned with no gaps between tensors.
  std::vector<std::pair<std::string, StoredTensor>> ordered(stored.begin(), stored.end());
  std::ranges::stable_sort(ordered, {}, [](const auto& entry) { return entry.second.type; });
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const size_t end = offset + tensor.bytes.size();
    // Appended, since `table[name]` would first search through all the others.
    table.get_ref<Json::object_t&>().emplace_back(name, Json{{"dtype", type_names.at(static_cast<size_t>(tensor.type))},
                                                             {"shape", tensor.shape},
                                                             {"data_offsets", {offset, end}}});
    offset = end;
  }
  std::string header = table.dump();
  header.resize(round_up(std::ssize(header), 8), ' ');
  if (header.size() > most_header_bytes) {
    throw Error("{} would have a header of {}, which is over the limit", path, size_text(std::ssize(header)));
  }

  OutputFile file(path);
  file.write(bytes_of(std::array<uint64_t, 1>{header.size()}));
  file.write(header);
  for (const auto& [name, tensor] : ordered) file.write(tensor.bytes);
  file.commit();
}

void load_tensor_file(const Path& path, FileKind kind, const ContentReader& read) {
  const InputFile file(path);
  concerning(path, [&] { load({file.size(), std::bind_front(&InputFile::read, &file)}, kind, read); });
}

void load_tensor_bytes(std::string_view bytes, FileKind kind, const ContentReader& read) {
  const auto copy = [&](Index offset, void* out, Index size) { bytes.copy(static_cast<char*>(out), size, offset); };
  concerning(fmt::format("the {} in memory", kind.name), [&] { load({std::ssize(bytes), copy}, kind, read); });
}

}  // namespace soundmark
