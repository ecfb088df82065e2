#include "train/feed.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <numbers>

#include "base/text.h"
#include "recipe/adaptation.h"
#include "runtime/scores.h"
#include "train/bridge.h"
#include "train/draws.h"

namespace soundmark {
namespace {

// The columns of an order.
enum Integers : Index { key_column, roll_column, shift_column, rows_column };
enum Reals : Index { style_column, mixup_column, gains_column };

/// Dropout layers salt their streams with their node numbers, of which 0 is the input's.
constexpr Index noise_salt = 0;

uint16_t* halves(const at::Tensor& tensor) { return static_cast<uint16_t*>(tensor.data_ptr()); }

at::Tensor per_example(const at::Tensor& table, Index column) { return table.select(1, column).view({-1, 1, 1, 1}); }

std::vector<double> class_factors(const Task& task) {
  std::vector<Index> windows(task.training_count);
  std::ranges::transform(task.training(), windows.begin(), &Stock::windows);
  return balancing_factors(std::span(task.classes).first(task.training_count), windows, task.recipe.training.balance);
}

Index target_columns(const Task& task) { return std::ssize(task.model.labels) * (task.teacher_logits.empty() ? 1 : 2); }

/// Adds `share` of a stock's targets: its label, and then what its teachers say.
void add_targets(const Task& task, Index stock, double share, float* targets) {
  const TrainingOptions& options = task.recipe.training;
  const Index classes = std::ssize(task.model.labels);
  for (Index c = 0; c < classes; ++c)
    targets[c] += static_cast<float>(share * options.label_smoothing / static_cast<double>(classes));
  targets[task.classes[stock]] += static_cast<float>(share * (1 - options.label_smoothing));
  if (task.teacher_logits.empty()) return;
  std::vector<float> soft = task.teacher_logits[task.stocks[stock].clip];
  for (float& logit : soft) logit /= static_cast<float>(options.teacher_temperature);
  softmax(soft);
  for (Index c = 0; c < classes; ++c) targets[classes + c] += static_cast<float>(share) * soft[c];
}

}  // namespace

Feed::Feed(const Task& task, Backend& backend, const Resources& resources)
    : task_(task),
      backend_(backend),
      resources_(resources),
      shape_(segment_shape(task.recipe.front_end)),
      sampler_(task.recipe.front_end, task.training(),
               {task.recipe.training.seed, task.recipe.training.batch_size * resources.team.size(),
                task.recipe.training.crops, task.recipe.training.independent_starts, class_factors(task)}) {
  const at::Device device = backend.device();
  scale_ = as_torch(task.model.tensors.at(input_scale)).unsqueeze(1).to(device);
  shift_ = -as_torch(task.model.tensors.at(input_mean)).unsqueeze(1).to(device) * scale_;
  const at::Tensor channels = at::arange(shape_.channels, device).view({-1, 1, 1});
  gain_scale_ = scale_ * channels.remainder(task.recipe.front_end.deltas ? 3 : 1).eq(0);
  positions_ = at::arange(std::max(shape_.height, shape_.width), device);
  std::vector<int64_t> partners(task.recipe.training.batch_size);
  for (Index i = 0; i < std::ssize(partners); ++i) partners[i] = partner_of(i, std::ssize(partners));
  partners_ = at::tensor(partners).to(device);
  make_resident();
}

at::Tensor Feed::host_tensor(at::IntArrayRef sizes, at::ScalarType type) const {
  return at::empty(sizes, at::dtype(type).pinned_memory(!backend_.device().is_cpu()));
}

void Feed::make_resident() {
  const Index row_bytes = 2 * shape_.height;
  std::vector<Index> firsts = {0};
  for (const Stock& stock : task_.stocks) firsts.push_back(firsts.back() + task_.cache->bytes(stock.entry) / row_bytes);
  if (firsts.back() * row_bytes > backend_.resident_bytes()) return;
  resources_.observer.note(fmt::format("The {} of features stay on the GPU.", size_text(firsts.back() * row_bytes)));
  resident_ = at::empty({firsts.back(), shape_.height}, at::dtype(at::kHalf).device(backend_.device()));
  for (Index begin = 0, end = 0; begin < std::ssize(task_.stocks); begin = end) {
    while (end < std::ssize(task_.stocks) && (firsts[end] - firsts[begin]) * row_bytes < (64 << 20)) ++end;
    const at::Tensor part = host_tensor({firsts[end] - firsts[begin], shape_.height}, at::kHalf);
    resources_.threads.for_each(end - begin, [&](Index i) {
      const Stock& stock = task_.stocks[begin + i];
      task_.cache->open(stock.key).read(0, halves(part) + (firsts[begin + i] - firsts[begin]) * shape_.height,
                                        task_.cache->bytes(stock.entry));
    });
    resident_.narrow(0, firsts[begin], part.size(0)).copy_(part);
  }
  resident_rows_ = std::move(firsts);
}

Feed::Order Feed::locate(const Crops& crops) const {
  const Index channels = shape_.channels;
  Order order{.integers = host_tensor({crops.size(), rows_column + channels}, at::kLong)};
  auto* row = order.integers.data_ptr<int64_t>();
  for (Index i = 0; i < crops.size(); ++i, row += rows_column + channels) {
    std::fill_n(row, rows_column, 0);
    for (Index c = 0; c < channels; ++c) {
      row[rows_column + c] = resident_.defined() ? resident_rows_[crops.stocks[i]] + crops.first_rows[i * channels + c]
                                                 : (i * channels + c) * shape_.width;
    }
  }
  if (resident_.defined()) return order;
  order.rows = host_tensor({crops.size() * channels * shape_.width, shape_.height}, at::kHalf);
  // On the CPU, the other threads are busy training.
  const Index share = backend_.device().is_cpu() ? crops.size() : ceil_div(crops.size(), resources_.threads.size());
  resources_.threads.for_each(ceil_div(crops.size(), share), [&](Index i) {
    read_crops(*task_.cache, task_.stocks, crops.part(i * share, std::min(share, crops.size() - i * share)),
               halves(order.rows) + i * share * shape_.size());
  });
  return order;
}

Feed::Order Feed::prepare(Index step) {
  const Index batch = task_.recipe.training.batch_size;
  const Index first = resources_.team.rank() * batch;
  const Index targets = target_columns(task_);
  const Crops crops = sampler_.draw(step, first, batch);
  Order order = locate(crops);
  order.reals = host_tensor({batch, gains_column + shape_.height + 4 * shape_.channels + targets}, at::kFloat);
  auto* integers = order.integers.data_ptr<int64_t>();
  auto* reals = order.reals.data_ptr<float>();
  for (Index i = 0; i < batch; ++i, integers += rows_column + shape_.channels) {
    const Draws draws(task_.recipe, step, first + i);
    integers[key_column] = draws.key;
    integers[roll_column] = draws.roll_frames;
    integers[shift_column] = draws.shift_mels;
    for (const double value : {draws.own_style, draws.own_share}) *reals++ = static_cast<float>(value);
    reals = std::ranges::copy(draws.gains, reals).out;
    for (const auto* masks : {&draws.band_masks, &draws.frame_masks}) {
      for (const Draws::Mask& run : *masks) {
        *reals++ = static_cast<float>(run.begin);
        *reals++ = static_cast<float>(run.end);
      }
    }
    std::fill_n(reals, targets, 0.0F);
    add_targets(task_, crops.stocks[i], draws.own_share, reals);
    add_targets(task_, crops.stocks[partner_of(i, batch)], 1 - draws.own_share, reals);
    reals += targets;
  }
  return order;
}

void Feed::stage(Index step) {
  if (next_.valid()) next_.wait();
  const Order order = step == next_step_ ? next_.get() : prepare(step);
  next_step_ = step + 1;
  next_ = std::async(std::launch::async, [this, step] { return prepare(step + 1); });
  for (at::Tensor Order::* part : {&Order::rows, &Order::integers, &Order::reals}) {
    if (!(order.*part).defined()) continue;
    if (backend_.device().is_cpu() || !(staged_.*part).defined()) {
      staged_.*part = (order.*part).to(backend_.device());
    } else {
      (staged_.*part).copy_(order.*part, true);
    }
  }
}

/// batch x channels x frames x mels, rolled and standardised.
at::Tensor Feed::gather(const Order& order) const {
  const at::Tensor rolled = positions_.narrow(0, 0, shape_.width) + order.integers.narrow(1, roll_column, 1);
  const at::Tensor rows =
      order.integers.narrow(1, rows_column, shape_.channels).unsqueeze(2) + rolled.remainder(shape_.width).unsqueeze(1);
  const at::Tensor& store = resident_.defined() ? resident_ : order.rows;
  const at::Tensor x = store.index_select(0, rows.flatten()).view({-1, shape_.channels, shape_.width, shape_.height});
  return shift_.addcmul(x, scale_);
}

/// The band at the edge fills the places that are left.
at::Tensor Feed::shift_bands(const at::Tensor& x) const {
  const at::Tensor from = positions_.narrow(0, 0, shape_.height) + staged_.integers.narrow(1, shift_column, 1);
  return x.gather(3, from.clamp(0, shape_.height - 1).view({-1, 1, 1, shape_.height}).expand_as(x));
}

at::Tensor Feed::mask(const at::Tensor& x, const at::Tensor& ends, Index dimension) const {
  const at::Tensor runs = ends.unflatten(1, {-1, 2});
  const at::Tensor places = positions_.narrow(0, 0, x.size(dimension));
  const at::Tensor kept = places.lt(runs.narrow(2, 0, 1)).logical_or(places.ge(runs.narrow(2, 1, 1)));
  return x.mul_(kept.to(at::kFloat).unsqueeze(dimension == 2 ? 3 : 2));
}

at::Tensor Feed::mix_style(const at::Tensor& x, const at::Tensor& own_share) const {
  const at::Tensor mean = x.mean(2, true);
  const at::Tensor centred = x.sub_(mean);
  const at::Tensor deviation = (centred.square().sum(2, true) / std::max<Index>(1, x.size(2) - 1) + 1e-6).sqrt();
  const auto blend = [&](const at::Tensor& own) { return own.index_select(0, partners_).lerp(own, own_share); };
  return blend(mean).addcmul(centred, blend(deviation) / deviation);
}

at::Tensor Feed::network_input(const at::Tensor& x) const {
  const at::Tensor cells =
      at::empty({x.size(0), shape_.height, shape_.width, shape_.channels}, x.options().dtype(backend_.precision()));
  return cells.permute({0, 3, 1, 2}).copy_(x.transpose(2, 3));
}

Feed::Batch Feed::assemble() const {
  const AugmentOptions& augment = task_.recipe.augment;
  const at::Tensor& reals = staged_.reals;
  const Index masks_column = gains_column + shape_.height;
  const Index ends = 2 * shape_.channels;
  const at::Tensor keys = staged_.integers.select(1, key_column).contiguous();
  at::Tensor x = gather(staged_);
  if (augment.shift_mels > 0) x = shift_bands(x);
  if (augment.gain_db > 0 || augment.equaliser_db > 0) {
    x.add_(reals.slice(1, gains_column, masks_column).unsqueeze(1).unsqueeze(2) * gain_scale_);
  }
  if (augment.mask_mels > 0) x = mask(x, reals.narrow(1, masks_column, ends), 3);
  if (augment.mask_frames > 0) x = mask(x, reals.narrow(1, masks_column + ends, ends), 2);
  if (augment.mix_style > 0) x = mix_style(x, per_example(reals, style_column));
  if (augment.mixup_alpha > 0) x = x.index_select(0, partners_).lerp_(x, per_example(reals, mixup_column));
  if (augment.noise > 0) {
    x.add_(backend_.uniform(keys, noise_salt, shape_.size()).erfinv_().view(x.sizes()),
           std::numbers::sqrt2 * augment.noise);
  }
  return {network_input(x), reals.slice(1, masks_column + 2 * ends), keys};
}

at::Tensor Feed::plain_input(const Crops& crops) const {
  Order order = locate(crops);
  order.integers = order.integers.to(backend_.device());
  if (order.rows.defined()) order.rows = order.rows.to(backend_.device());
  return network_input(gather(order));
}

}  // namespace soundmark
