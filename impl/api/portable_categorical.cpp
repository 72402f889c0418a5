#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "impl/api/operator_rules.hpp"
#include "impl/base/categorical_backends.hpp"
#include "impl/base/float_environment.hpp"
#include "impl/reference/elements.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::portable {
namespace {

using detail::Lottery;

void validate_one_for_each_row(const Tensor& tensor, std::string_view name, const Tensor& weights) {
  validate_input(tensor, name);
  const auto rows = weights.extents().first(weights.rank - 1);
  if (!std::ranges::equal(tensor.extents(), rows)) {
    refuse(name, " must have the shape [", join(rows), "], one for each row of weights of shape [",
           join(weights.extents()), "], not [", join(tensor.extents()), "]");
  }
  if (tensor.device != weights.device)
    refuse(name, " must be on ", weights.device, " with the weights, not on ", tensor.device);
}

void validate(const Lottery& lottery) {
  const Tensor& weights = lottery.weights;
  validate_input(weights, "the weights");
  if (weights.dtype != DType::f32 && weights.dtype != DType::f16 && weights.dtype != DType::bf16)
    refuse("the weights must be f32, f16 or bf16, not ", weights.dtype);
  if (weights.rank == 0 || lottery.classes() == 0)
    refuse("weights of shape [", join(weights.extents()), "] have no classes along a last axis");
  validate_one_for_each_row(lottery.out, "the output", weights);
  validate_output(lottery.out, "the output");
  detail::require_dtype(lottery.out, "the output", DType::i64);
  detail::require_apart(lottery.out, "the output", weights, "the weights");
  for (const auto& [numbers, name] :
       {std::pair(lottery.seeds, "the seeds"), {lottery.offsets, "the offsets"}}) {
    validate_one_for_each_row(numbers, name, weights);
    if (is_float(numbers.dtype) || size_of(numbers.dtype) < 4)
      refuse(name, " must be integers of 32 or 64 bits, not ", numbers.dtype);
    detail::require_apart(lottery.out, "the output", numbers, name);
  }
}

void draw_on_host(const Lottery& lottery, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  std::vector<int64_t> drawn(lottery.rows());
  if (execution.backend == Backend::reference) {
    reference::draw_classes(lottery, drawn);
  } else {
    cpu::draw_classes(lottery, drawn, execution.workers);
  }
  for (int64_t row = 0; row < std::ssize(drawn); ++row)
    reference::store_bits(lottery.out, row, drawn[row]);
}

}  // namespace

std::unique_ptr<PreparedOperator> prepare_categorical(const CategoricalOperands& operands) {
  const Lottery lottery{operands};
  validate(lottery);
  if (lottery.out.device.is_cuda()) {
    cuda::require_device(lottery.out.device.index);
    if constexpr (kHasCuda) return cuda::prepare(lottery);
  }
  return detail::on_host(
      [lottery](const Execution& execution) { draw_on_host(lottery, execution); });
}

void categorical(const CategoricalOperands& operands, const Execution& execution) {
  detail::run_once(operands.weights.device, execution,
                   [&] { return prepare_categorical(operands); });
}

}  // namespace rngcheck::portable
