#include "model/model_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "model/tensor_file.h"

namespace soundmark {
namespace {

constexpr FileKind model_file{"model", 4};

std::string member_prefix(size_t index) { return fmt::format("member{}/", index + 1); }

Json graph_json(const Graph& graph) {
  Json nodes = Json::array();
  for (Node node : graph.nodes()) {
    nodes.push_back({{"name", node.name},
                     {"op", op_name(node.op)},
                     {"inputs", node.inputs},
                     {"settings", op_fields(node.op).json()}});
  }
  return nodes;
}

Graph read_graph(const Json& nodes) {
  Graph graph;
  for (const Json& node : nodes) {
    Op op = op_named(node.at("op").get<std::string>());
    op_fields(op).read(node.at("settings"), Fields::Missing::refuse);
    graph.add(node.at("name"), op, stored_integers(node.at("inputs")));
  }
  return graph;
}

Json model_json(Model model) {
  check_consistent(model);
  return {{"labels", model.labels},           {"front_end", Fields::of(model.front_end).json()},
          {"graph", graph_json(model.graph)}, {"calibration", Fields::of(model.calibration).json()},
          {"recipe", model.recipe},           {"devices", model.devices},
          {"fingerprint", model.fingerprint}, {"trained_on", model.trained_on.text()}};
}

Model read_model(const Json& document, Tensors tensors, Index format) {
  Model model{.graph = read_graph(document.at("graph")), .tensors = std::move(tensors)};
  Fields::of(model.front_end).read(document.at("front_end"), Fields::Missing::refuse);
  document.at("labels").get_to(model.labels);
  document.at("recipe").get_to(model.recipe);
  document.at("devices").get_to(model.devices);
  document.at("fingerprint").get_to(model.fingerprint);
  if (format >= 2) {
    Fields::of(model.calibration).read(document.at("calibration"), Fields::Missing::refuse);
    model.trained_on = ClipSketch::from_text(document.at("trained_on"));
  }
  check_consistent(model);
  return model;
}

ContentReader reader_into(std::vector<Model>& models) {
  return [&models](const Json& document, Tensors& tensors) {
    const Index format = document.at("format");
    if (!document.contains("members")) {
      models.push_back(read_model(document, std::move(tensors), format));
      return;
    }
    const Json& members = document.at("members");
    if (!members.is_array() || members.empty()) throw InputError("its ensemble has no members");
    for (size_t i = 0; i < members.size(); ++i) {
      models.push_back(read_model(members[i], take_prefixed(tensors, member_prefix(i)), format));
    }
  };
}

}  // namespace

void save_models(std::span<const Model> models, const Path& path, WeightType type) {
  concerning(fmt::format("{} is not written", path), [&] {
    Json members = Json::array();
    Tensors tensors;
    for (size_t i = 0; i < models.size(); ++i) {
      members.push_back(model_json(models[i]));
      add_prefixed(models[i].tensors, models.size() > 1 ? member_prefix(i) : "", tensors);
    }
    save_tensor_file(path, model_file, models.size() > 1 ? Json{{"members", members}} : members[0], tensors, type);
  });
}

std::vector<Path> model_files(const Path& path) {
  std::error_code error;
  if (!is_directory(path, error)) return {path};
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const Path& file = entry.path();
    if (file.extension() == ".model" && !file.filename().native().starts_with('.')) files.push_back(file);
  }
  if (files.empty()) throw InputError("{} is a folder, and holds no .model files", path);
  std::ranges::sort(files);
  return files;
}

std::vector<Model> load_models(const Path& path) {
  std::vector<Model> models;
  for (const Path& file : model_files(path)) load_tensor_file(file, model_file, reader_into(models));
  return models;
}

std::vector<Model> models_from_bytes(std::string_view bytes) {
  std::vector<Model> models;
  load_tensor_bytes(bytes, model_file, reader_into(models));
  return models;
}

Ensemble load_ensemble(const Path& path) {
  std::vector<Model> models = load_models(path);
  return concerning(path, [&] { return Ensemble(std::move(models)); });
}

}  // namespace soundmark
