#include "impl/profiles/op_definition.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "impl/profiles/standard_ops.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

void validate_operand(const OpInfo& op, const OpOperand& operand, const Request& request,
                      const Operands& operands) {
  const Tensor& tensor = *(operands.*operand.place);
  const std::string name = cat("the ", operand.name);
  const Tensor& out = operands.out;
  const Extents out_shape(out.extents().begin(), out.extents().end());
  const Extents shape =
      operand.shape != nullptr ? operand.shape(out_shape, op.complete(request.params)) : out_shape;
  if (shape == out_shape) {
    validate_alike(tensor, name, out, "the output");
  } else if (!std::ranges::equal(tensor.extents(), shape) || tensor.device != out.device) {
    refuse(name, " must have the shape [", join(shape), "] on ", out.device, ", not [",
           join(tensor.extents()), "] on ", tensor.device);
  }
  const DType dtype = operand.dtype.value_or(request.dtype);
  if (tensor.dtype != dtype) refuse(name, " must be ", dtype, ", not ", tensor.dtype);
}

}  // namespace

const OpDefinition& definition_of(const OpInfo& op) {
  if (op.definition != nullptr) return *op.definition;
  for (const OpDefinition* standard : standard_ops()) {
    if (op.name == standard->name) return *standard;
  }
  // A program may declare a profile of its own, whose other ops only fill their output.
  static const OpDefinition fill{.name = "", .law = nullptr};
  return fill;
}

void validate_shape(const OpInfo& op, std::span<const int64_t> shape) {
  if (const auto validate = definition_of(op).validate_shape) validate(shape, op.dtype);
  if (const int64_t n = element_count(shape); n > op.most_elements)
    refuse("this ", op.name, " has at most ", op.most_elements, " elements, not ", n);
}

void require_no_data(const OpInfo& op) {
  if (const char* const where = definition_of(op).needs_data)
    refuse(op.name, " needs an input of your own; call ", where);
}

void validate_operands(const OpInfo& op, const Request& request, const Operands& operands) {
  validate_output(operands.out, "the output");
  validate_shape(op, operands.out.extents());
  if (operands.out.dtype != request.dtype || operands.out.size() != request.n) {
    refuse("the output must have ", request.n, " elements of ", request.dtype, ", not ",
           operands.out.size(), " of ", operands.out.dtype);
  }
  const OpDefinition& definition = definition_of(op);
  Operands unclaimed = operands;
  for (const OpOperand& input : definition.inputs) {
    if (!(operands.*input.place)) refuse(op.name, " needs an input");
    validate_input(*(operands.*input.place), cat("the ", input.name));
    validate_operand(op, input, request, operands);
    (unclaimed.*input.place).reset();
  }
  for (const OpOperand& output : definition.extra_outputs) {
    if (!(operands.*output.place)) continue;
    validate_output(*(operands.*output.place), cat("the ", output.name));
    validate_operand(op, output, request, operands);
    (unclaimed.*output.place).reset();
  }
  if (unclaimed.input || unclaimed.mask) {
    refuse(op.name, definition.inputs.empty() ? " takes no input and" : "", " makes no mask");
  }
}

}  // namespace rngcheck::detail
