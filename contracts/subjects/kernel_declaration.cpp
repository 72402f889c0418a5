#include "contracts/subjects/kernel_declaration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

namespace rngcheck::contracts {
namespace {

uint32_t axes_of(const rngcheck_operand& operand, size_t rank) {
  return operand.axes != 0 ? operand.axes : (1U << rank) - 1;
}

Axis read_axis(const rngcheck_axis& axis, size_t index) {
  Axis read{.multiple = std::max<int64_t>(axis.multiple, 1),
            .least = std::max<int64_t>(axis.least, 1),
            .most = axis.most > 0 ? axis.most : INT64_MAX};
  if (axis.choices != nullptr && axis.choice_count > 0) {
    read.choices.assign(axis.choices, axis.choices + axis.choice_count);
  }
  const bool is_sensible = axis.multiple >= 0 && axis.least >= 0 && axis.most >= 0 &&
                           std::max(read.least, read.multiple) < int64_t{1} << 40 &&
                           std::ssize(read.choices) == axis.choice_count;
  if (!is_sensible || read.fit(0) < 1 || read.fit(0) > read.most) {
    refuse("axis ", index,
           " allows no extent of 1 or more; check its choices, multiple, least and most");
  }
  return read;
}

Shapes read_shapes(const KernelDeclaration& declared) {
  if (std::ssize(declared.axes) > kMaxRank) refuse("it has more than ", kMaxRank, " axes");
  Shapes shapes;
  if (!declared.axes.empty()) shapes.axes.clear();
  for (const rngcheck_axis& axis : declared.axes)
    shapes.axes.push_back(read_axis(axis, shapes.axes.size()));
  if (declared.promises(RNGCHECK_EMPTY)) {
    Axis& first = shapes.axes.front();
    if (first.least > 1)
      refuse("RNGCHECK_EMPTY contradicts a first axis of at least ", first.least);
    first.least = 0;
    if (!first.choices.empty()) first.choices.push_back(0);
  }
  return shapes;
}

void read_outputs(const KernelDeclaration& declared, SubjectInfo& info) {
  const bool is_chosen =
      std::ranges::any_of(declared.outputs, [](const auto& output) { return output.observe != 0; });
  info.observed.clear();
  for (int index = 0; index < std::ssize(declared.outputs); ++index) {
    const rngcheck_operand& output = declared.outputs[index];
    const std::vector<int> spanned = declared.axes_spanned(output);
    const auto own_axes = [&](uint32_t of_call) {
      std::vector<int> own;
      for (int axis = 0; axis < std::ssize(spanned); ++axis) {
        if ((of_call & RNGCHECK_AXIS(spanned[axis])) != 0) own.push_back(axis);
      }
      return own;
    };
    if (!is_chosen || output.observe != 0)
      info.observed.push_back({index, own_axes(output.shared_axes), own_axes(output.related_axes)});
    if (output.equal_axes != 0) info.equal_axes[index] = own_axes(output.equal_axes);
    if (const uint32_t meant = output.non_finite; meant != 0) {
      info.non_finite[index] = {(meant & RNGCHECK_MAY_BE_INF) != 0,
                                (meant & RNGCHECK_MAY_BE_MINUS_INF) != 0,
                                (meant & RNGCHECK_MAY_BE_NAN) != 0};
    }
  }
}

void validate_operands(const KernelDeclaration& declared, size_t rank) {
  if (declared.outputs.empty()) refuse("it has no outputs");
  for (const auto* operands : {&declared.inputs, &declared.outputs}) {
    for (const rngcheck_operand& operand : *operands) {
      if (operand.name == nullptr) refuse("an input or output has no name");
      dtype_of(operand.dtype);
      if (((operand.axes | operand.shared_axes) >> rank) != 0) {
        refuse("'", operand.name, "' names an axis past the subject's ", rank);
      }
      if (((operand.related_axes | operand.equal_axes) & ~axes_of(operand, rank)) != 0)
        refuse("'", operand.name, "' has `related_axes` or `equal_axes` that it does not span");
    }
  }
  const auto like_first_input = [&](const rngcheck_operand& output) {
    return !declared.inputs.empty() &&
           axes_of(declared.inputs.front(), rank) == axes_of(output, rank);
  };
  const rngcheck_operand& first = declared.outputs.front();
  if (declared.promises(RNGCHECK_IN_PLACE) &&
      (!like_first_input(first) ||
       dtype_of(declared.inputs.front().dtype) != dtype_of(first.dtype))) {
    refuse("RNGCHECK_IN_PLACE needs an input 0 with the axes and dtype of output 0");
  }
  if (declared.promises(RNGCHECK_PER_ROW) && (axes_of(first, rank) & RNGCHECK_AXIS(0)) == 0)
    refuse("RNGCHECK_PER_ROW needs an output 0 that spans axis 0");
  if (declared.c.backward == nullptr) return;
  const int32_t mask = declared.c.mask_output;
  if (mask < 0 || mask >= std::ssize(declared.outputs) ||
      !like_first_input(declared.outputs[mask])) {
    refuse("`backward` needs a `mask_output` with the axes of input 0");
  }
  if (!is_float(dtype_of(first.dtype)) || !is_float(dtype_of(declared.inputs.front().dtype))) {
    refuse("`backward` needs input 0 and output 0 to be floats");
  }
}

void validate_functions(const rngcheck_subject& c) {
  if (c.fill == nullptr) refuse("it has no `fill`");
  const int kinds_of_state = int{c.reserve != nullptr} + int{c.state != nullptr} +
                             int{(c.promises & RNGCHECK_NOT_RANDOM) != 0};
  if (kinds_of_state != 1)
    refuse("it needs exactly one of `reserve`, `state` and RNGCHECK_NOT_RANDOM");
  if (c.state != nullptr && (c.state->create == nullptr || c.state->destroy == nullptr)) {
    refuse("its `state` needs `create` and `destroy`");
  }
  if ((c.promises & RNGCHECK_DEVICE_POSITION) != 0 &&
      (c.reserve == nullptr || c.device != RNGCHECK_CUDA)) {
    refuse("RNGCHECK_DEVICE_POSITION is for a CUDA subject with `reserve`");
  }
  if ((c.promises & RNGCHECK_PER_ROW) != 0 &&
      (c.reserve == nullptr || (c.promises & RNGCHECK_DEVICE_POSITION) != 0))
    refuse("RNGCHECK_PER_ROW needs `reserve`, and takes the place of RNGCHECK_DEVICE_POSITION");
  if ((c.promises & RNGCHECK_SHARED_STATE) != 0 && c.state == nullptr)
    refuse("RNGCHECK_SHARED_STATE is for a subject with a `state`");
  if (c.device != 0 && c.device != RNGCHECK_CPU && c.device != RNGCHECK_CUDA)
    refuse("its device ", c.device, " is unknown");
  const double bound = c.twin_absolute + c.twin_ulps;
  if (c.twin_absolute < 0 || c.twin_ulps < 0 || !std::isfinite(bound) || c.split_multiple < 0) {
    refuse("its twin's bounds and `split_multiple` must be finite and 0 or more");
  }
}

}  // namespace

DType dtype_of(rngcheck_dtype dtype) {
  constexpr std::array kPrefixes = {"i", "u", "f", "", "bf", "", "u"};
  if (dtype.lanes == 1 && dtype.bits == 8 && (dtype.code == 10 || dtype.code == 12))
    return dtype.code == 10 ? DType::f8e4m3 : DType::f8e5m2;
  if (dtype.lanes != 1 || dtype.code >= kPrefixes.size()) {
    refuse("a dtype is missing or unknown; use one such as RNGCHECK_F32");
  }
  return parse_dtype(cat(kPrefixes[dtype.code], int{dtype.bits}));
}

SubjectInfo KernelDeclaration::info() const {
  SubjectInfo read{.name = name, .backends = {on_gpu() ? Backend::cuda : Backend::cpu}};
  read.remark = remark;
  read.shapes = read_shapes(*this);
  validate_functions(c);
  validate_operands(*this, read.shapes.axes.size());
  read.sampled = read.backends.front();
  if (c.cpu_twin != nullptr) read.backends.push_back(on_gpu() ? Backend::cpu : Backend::reference);
  read.is_random = !promises(RNGCHECK_NOT_RANDOM);
  read.has_offset = c.reserve != nullptr;
  read.state_is_ours = read.has_offset;
  read.has_subsequences = promises(RNGCHECK_SUBSEQUENCES);
  read.can_save = c.state == nullptr || (c.state->save != nullptr && c.state->restore != nullptr);
  read.bound_to_gpu = on_gpu() && !promises(RNGCHECK_SAME_ON_EVERY_GPU);
  read.promises = {promises(RNGCHECK_ANY_ALIGNMENT), promises(RNGCHECK_ANY_STRIDES),
                   promises(RNGCHECK_ANY_LAUNCH), promises(RNGCHECK_IN_PLACE), c.split_multiple};
  read.accepts = read.promises;
  if (on_gpu() && promises(RNGCHECK_SAME_ON_EVERY_GPU)) {
    read.same_on_every_gpu = can_launch_as;
    if (!can_launch_as)
      read.unchecked_promises.emplace_back(
          "that it is the same on every GPU, which takes its .cu file");
  }
  read.offset_bits = c.offset_bits != 0 ? c.offset_bits : 64;
  read.shares_state = promises(RNGCHECK_SHARED_STATE);
  read.per_row = promises(RNGCHECK_PER_ROW);
  if (read.per_row && on_gpu())
    read.why_no_stream = "the audit waits for the positions of its rows";
  read_outputs(*this, read);
  if (c.backward != nullptr) read.mask_output = c.mask_output;
  return read;
}

std::vector<int> KernelDeclaration::axes_spanned(const rngcheck_operand& operand) const {
  const size_t rank = std::max<size_t>(axes.size(), 1);
  std::vector<int> spanned;
  for (size_t axis = 0; axis < rank; ++axis) {
    if ((axes_of(operand, rank) & RNGCHECK_AXIS(axis)) != 0)
      spanned.push_back(static_cast<int>(axis));
  }
  return spanned;
}

Signature KernelDeclaration::signature(const Shape& shape) const {
  const auto sized = [&](const std::vector<rngcheck_operand>& operands) {
    std::vector<Operand> result;
    for (const rngcheck_operand& operand : operands) {
      Operand& own = result.emplace_back(Operand{operand.name, dtype_of(operand.dtype)});
      for (const int axis : axes_spanned(operand)) own.shape.push_back(shape[axis]);
    }
    return result;
  };
  return {sized(inputs), sized(outputs)};
}

}  // namespace rngcheck::contracts
