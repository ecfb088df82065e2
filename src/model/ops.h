// The closed set of operations that networks are made of. Values are channels x height (mels) x width (frames) for
// each example, and weights have PyTorch's shapes.

#pragma once

#include <string_view>
#include <variant>

#include "base/fields.h"

namespace soundmark {

struct Shape {
  Index channels = 1;
  Index height = 1;
  Index width = 1;

  Index cells() const { return height * width; }
  Index size() const { return channels * cells(); }
  bool operator==(const Shape&) const = default;
};

/// A size along mels and frames.
struct Extent {
  Index height = 1;
  Index width = 1;

  bool operator==(const Extent&) const = default;
};

enum class Axis { channels, height, width };

namespace op {

struct Input {
  static constexpr std::string_view name = "input";
  Shape shape;
  void declare(Fields& f);
};

/// Padded with zeros so that a stride of 1 keeps the size. An even kernel has the odd cell after.
struct Conv {
  static constexpr std::string_view name = "conv";
  Index filters = 1;
  Extent kernel;
  Extent stride;
  bool bias = false;
  bool depthwise = false;  ///< Each filter sees its own channel only.

  Extent pad_before() const { return {(kernel.height - 1) / 2, (kernel.width - 1) / 2}; }
  void declare(Fields& f);
};

/// Fully connected, with a bias, on a value of one cell.
struct Dense {
  static constexpr std::string_view name = "dense";
  Index outputs = 1;
  void declare(Fields& f);
};

/// Mixes the cells of each channel by one square matrix that all channels share.
struct CellDense {
  static constexpr std::string_view name = "cell_dense";
  void declare(Fields& /*f*/) {}
};

struct BatchNorm {
  static constexpr std::string_view name = "batch_norm";
  double epsilon = 1e-5;
  void declare(Fields& f);
};

/// A slope of 0 is ReLU.
struct LeakyRelu {
  static constexpr std::string_view name = "leaky_relu";
  double slope = 0;
  void declare(Fields& f);
};

struct Sigmoid {
  static constexpr std::string_view name = "sigmoid";
  void declare(Fields& /*f*/) {}
};

/// Cells that do not fill a last window are dropped. An average counts padding as zeros.
struct Pool {
  static constexpr std::string_view name = "pool";
  bool average = false;
  Extent size;
  Extent stride;
  Extent pad{0, 0};

  bool is_tiling() const { return size == stride && pad == Extent{0, 0}; }
  void declare(Fields& f);
};

/// Takes from each row its mean over the frames.
struct Centre {
  static constexpr std::string_view name = "centre";
  void declare(Fields& /*f*/) {}
};

/// For a value of one cell. Where the mean square of its channels is r > 1 times the stored `limit`, divides it by r^2.
struct Fade {
  static constexpr std::string_view name = "fade";
  void declare(Fields& /*f*/) {}
};

/// In training only.
struct Dropout {
  static constexpr std::string_view name = "dropout";
  double rate = 0;
  void declare(Fields& f);
};

/// In training only: zeroes `dropped` of `groups` equal runs of channels in each example, and scales up the others.
struct GroupDropout {
  static constexpr std::string_view name = "group_dropout";
  Index groups = 1;
  Index dropped = 0;
  void declare(Fields& f);
};

struct Concat {
  static constexpr std::string_view name = "concat";
  Axis axis = Axis::channels;
  void declare(Fields& f);
};

struct Slice {
  static constexpr std::string_view name = "slice";
  Axis axis = Axis::channels;
  Index start = 0;
  Index length = 1;
  void declare(Fields& f);
};

struct Add {
  static constexpr std::string_view name = "add";
  void declare(Fields& /*f*/) {}
};

struct Multiply {
  static constexpr std::string_view name = "multiply";
  void declare(Fields& /*f*/) {}
};

/// To one cell, with the channel as the slowest index.
struct Flatten {
  static constexpr std::string_view name = "flatten";
  void declare(Fields& /*f*/) {}
};

}  // namespace op

using Op = std::variant<op::Input, op::Conv, op::Dense, op::CellDense, op::BatchNorm, op::LeakyRelu, op::Sigmoid,
                        op::Pool, op::Centre, op::Fade, op::Dropout, op::GroupDropout, op::Concat, op::Slice, op::Add,
                        op::Multiply, op::Flatten>;

std::string_view op_name(const Op& op);

/// The op called `name`, with its defaults. Throws InputError if there is none.
Op op_named(std::string_view name);

Fields op_fields(Op& op);

/// The member of a Shape that lies along `axis`.
Index Shape::* along(Axis axis);

/// "16 x 40 x 40", or "200" for one cell.
std::string shape_text(Shape shape);

}  // namespace soundmark
