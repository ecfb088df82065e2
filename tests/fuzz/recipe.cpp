// Recipes and studies, up to the networks that they describe.

#include "fuzz.h"
#include "recipe/study.h"

namespace soundmark {

void take(std::string_view bytes) {
  if (bytes.find("[[") != std::string_view::npos) {
    const Study study = read_study(bytes);
    study.recipe(study.base, 0, std::ssize(study.columns) - 1, 3);
    return;
  }
  const Recipe recipe = read_recipe(bytes);
  require(Fields::identity(read_recipe(recipe.toml())) == Fields::identity(recipe));
  recipe.network_graph(3).cost();
}

}  // namespace soundmark
