// Prints the time that each step of a recipe's plan takes for a window, on one thread.
// Usage: bench_layers RECIPE [section.key=value]...

#include <fmt/format.h>

#include <algorithm>

#include "base/stopwatch.h"
#include "model/model.h"
#include "recipe/recipe.h"
#include "runtime/plan.h"

int main(int argc, char** argv) {
  using namespace soundmark;
  if (argc < 2) return 2;
  Recipe recipe = load_recipe(argv[1]);
  for (int i = 2; i < argc; ++i) recipe.set(argv[i]);
  const Graph graph = recipe.graph(10);
  ThreadPool threads(1);
  const Plan plan(freeze(graph, initial_tensors(graph, 1)), recipe.front_end.segments_per_window(), threads);
  const Buffer memory(plan.memory_size());
  const Plan::Run run = plan.start(memory.data(), plan.batch());
  std::vector<double> best(plan.steps().size(), 1e9);
  for (int round = 0; round < 30; ++round) {
    std::fill_n(plan.input(run, 0).data, plan.batch() * graph[0].shape.size(), 1.0F);
    for (size_t i = 0; i < best.size(); ++i) {
      const Stopwatch watch;
      plan.steps()[i].run(run);
      best[i] = std::min(best[i], watch.seconds());
    }
  }
  double total = 0;
  for (size_t i = 0; i < best.size(); ++i) {
    fmt::print("{:9.1f} us  {}\n", 1e6 * best[i], plan.steps()[i].name);
    total += best[i];
  }
  fmt::print("{:9.1f} us  in all, at {:.0f} MACs of the direct form in a nanosecond\n", 1e6 * total,
             static_cast<double>(graph.cost().macs * plan.batch()) / total / 1e9);
}
