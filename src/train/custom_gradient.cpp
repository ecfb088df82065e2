#include "train/custom_gradient.h"

#include <torch/csrc/autograd/custom_function.h>

namespace soundmark {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Record : torch::CustomClassHolder {
  at::Tensor output;
  Backward backward;
  std::vector<size_t> defined;
};

struct Recorded : torch::autograd::Function<Recorded> {
  static at::Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                            const c10::intrusive_ptr<Record>& record) {
    context->saved_data["record"] = c10::IValue::make_capsule(record);
    return std::exchange(record->output, {}).variable_data();
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto record = c10::static_intrusive_pointer_cast<Record>(context->saved_data["record"].toCapsule());
    const variable_list all = std::exchange(record->backward, {})(gradients[0]);
    variable_list result(record->defined.size() + 1);  // the last is for the record
    for (size_t i = 0; i < record->defined.size(); ++i) result[i] = all[record->defined[i]];
    return result;
  }
};

}  // namespace

at::Tensor with_gradient(const at::Tensor& output, const std::vector<at::Tensor>& inputs, Backward backward) {
  const auto record = c10::make_intrusive<Record>();
  record->output = output;
  record->backward = std::move(backward);
  variable_list defined;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) continue;
    defined.push_back(inputs[i]);
    record->defined.push_back(i);
  }
  return Recorded::apply(at::TensorList(defined), record);
}

}  // namespace soundmark
