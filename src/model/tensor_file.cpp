#include "model/tensor_file.h"

#include <fmt/ranges.h>

#include <algorithm>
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

std::string checksum(const std::string& document, const Tensors& tensors) {
  Hash hash;
  hash.add(document);
  for (const auto& [name, tensor] : tensors)
    hash.add(fmt::format("{}{}", name, tensor.shape)).add(bytes_of(tensor.values));
  return hash.hex();
}

/// Parses into a sorted map first, since an ordered one takes quadratic time on very many keys.
nlohmann::json parse(const std::string& text) {
  return nlohmann::json::parse(text, [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > most_depth) throw InputError("its header is nested more than {} deep", most_depth);
    return true;
  });
}

std::string read_header(const InputFile& file, FileKind kind) {
  uint64_t size = 0;
  char brace = 0;
  if (file.size() == 0) throw InputError("it is empty");
  file.read_some(0, &size, sizeof(size));
  file.read_some(sizeof(size), &brace, 1);
  if (brace != '{' || size > most_header_bytes) throw InputError("it is not a Soundmark {}", kind.name);
  std::string header(size, '\0');
  if (file.read_some(sizeof(size), header.data(), std::ssize(header)) != std::ssize(header)) {
    throw InputError("it is cut short within its header; copy it again");
  }
  return header;
}

void check_kind(const nlohmann::json& document, FileKind kind) {
  const std::string name = document.at("kind");
  const Index format = document.at("format");
  if (name != kind.name) throw InputError("it is a {}, not a {}", name, kind.name);
  if (format > kind.format) {
    throw InputError("it has format {}, from a newer Soundmark; this one reads up to {}", format, kind.format);
  }
}

/// Checks the table of tensors against the file's size, and only then reads them.
Tensors read_tensors(const InputFile& file, Index start, const nlohmann::json& table) {
  const Index available = file.size() - start;
  Tensors tensors;
  std::map<std::string, std::pair<Index, Index>> places;
  Index total = 0;
  for (const auto& [name, entry] : table.items()) {
    if (name == "__metadata__") continue;
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<Index, Index>>();
    tensors[name].shape = entry.at("shape").get<std::vector<Index>>();
    double bytes = sizeof(float);
    for (const Index extent : tensors[name].shape) bytes *= static_cast<double>(std::max<Index>(extent, 0));
    if (entry.at("dtype") != "F32" || begin < 0 || begin % 4 != 0 || end <= begin ||
        bytes != static_cast<double>(end - begin)) {
      throw InputError("its tensor {} has an impossible type, shape or place", name);
    }
    if (end > available) throw InputError("it is cut short: {} lies past its end; copy it again", name);
    places[name] = {begin / 4, (end - begin) / 4};
    total += end - begin;
  }
  if (total != available) throw InputError("it is damaged: its tensors take {} bytes of its {}", total, available);

  const auto owner = std::make_shared<const Buffer>(total / 4);
  file.read(start, owner->data(), total);
  for (auto& [name, tensor] : tensors) {
    tensor.values = {owner->data() + places[name].first, static_cast<size_t>(places[name].second)};
    tensor.owner = owner;
  }
  return tensors;
}

}  // namespace

void save_tensor_file(const Path& path, FileKind kind, const Json& document, const Tensors& tensors) {
  Json stamped = {{"kind", kind.name}, {"format", kind.format}};
  stamped.update(document);
  const std::string text = stamped.dump(-1, ' ', false, Json::error_handler_t::replace);
  Json table = {{"__metadata__", {{"soundmark", text}, {"checksum", checksum(text, tensors)}}}};
  size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const size_t end = offset + tensor.values.size_bytes();
    table[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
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
  for (const auto& [name, tensor] : tensors) file.write(bytes_of(tensor.values));
  file.commit();
}

void load_tensor_file(const Path& path, FileKind kind, const std::function<void(const Json&, Tensors&)>& read) {
  const InputFile file(path);
  concerning(path, [&] {
    try {
      const std::string header = read_header(file, kind);
      const nlohmann::json table = parse(header);
      if (!table.contains("/__metadata__/soundmark"_json_pointer)) {
        throw InputError("it is not a Soundmark {}; it may be from another program", kind.name);
      }
      const std::string text = table["__metadata__"]["soundmark"];
      const nlohmann::json document = parse(text);
      check_kind(document, kind);
      Tensors tensors = read_tensors(file, 8 + std::ssize(header), table);
      if (table["__metadata__"].at("checksum") != checksum(text, tensors)) {
        throw InputError("it is damaged or was altered: its checksum does not match; copy it again");
      }
      read(Json(document), tensors);
    } catch (const Json::exception& error) {
      throw InputError("its header is damaged ({})", std::string_view(error.what()).substr(0, 160));
    }
  });
}

}  // namespace soundmark
