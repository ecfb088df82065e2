#include "model/networks/networks.h"

#include <array>

namespace soundmark {

void NetworkOptions::declare(Fields& f) {
  f.choice("kind", &kind,
           {"multires", "dcnn-bi", "cp-mobile", "dcase2017-mlp", "dcase2018-cnn", "residual", "two-views"},
           "multires, dcnn-bi, cp-mobile, dcase2017-mlp, dcase2018-cnn, residual or two-views");
  f.add("width", &width, {4, 512}, "filters or units of the first stage; later stages scale with it");
  f.add("resolution_dropout", &resolution_dropout, {0, 15}, "multires: resolutions zeroed in each training example");
  f.add("bi_alpha", &bi_alpha, {}, "dcnn-bi: a 5x5 convolution across both bands beside each alpha block");
  f.add("bi_beta", &bi_beta, {}, "dcnn-bi: attention across all cells of both bands");
  f.add("bi_gamma", &bi_gamma, {}, "dcnn-bi: a gate on the channels of both bands");
  f.added_later();
  f.add("fade_spectrum", &fade_spectrum, {}, "two-views: a spectrum unlike those of training has less say");
}

Graph build_network(const NetworkOptions& options, Shape input, Index classes) {
  constexpr std::array builders = {multires, dcnn_bi, cp_mobile, dcase2017_mlp, dcase2018_cnn, residual, two_views};
  Graph graph;
  const GraphBuilder builder(graph);
  builders.at(static_cast<size_t>(options.kind))(builder, builder.add(op::Input{input}, {}), options, classes);
  return graph;
}

}  // namespace soundmark
