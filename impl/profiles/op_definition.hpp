// What an op is in every profile that has it: its parameters, its operands and its law.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

using Extents = std::vector<int64_t>;

/// A law in the words of an audit's `expect`. Parameters that it does not take are ignored.
struct StatedLaw {
  std::string name;
  Params params;
};

/// A tensor of a call other than `Operands::out`.
struct OpOperand {
  const char* name;
  std::optional<Tensor> Operands::* place;
  /// By default the request's.
  std::optional<DType> dtype;
  /// From that of `out` and complete parameters. Null if it has an element for each of `out`'s.
  Extents (*shape)(const Extents& out, const Params& params) = nullptr;
  /// For an output that follows one, under complete parameters.
  StatedLaw (*law)(const Params& params) = nullptr;
};

struct OpDefinition {
  const char* name;
  /// The name of the law that `out` follows; null for none.
  const char* law;
  /// The parameters of that law. A profile may add others, such as a mode.
  Params defaults;
  /// The settings to try besides the defaults, unless a profile has its own.
  std::vector<Params> examples;
  /// The same law as `portable` takes it; null if `Law` has none like it.
  Law (*as_portable)(const Params& params) = nullptr;
  std::vector<OpOperand> inputs;
  /// A caller may leave these out.
  std::vector<OpOperand> extra_outputs;
  /// Refuses an `out` that it cannot fill; null if any shape will do. Such an op has one axis.
  void (*validate_shape)(std::span<const int64_t> shape, DType dtype) = nullptr;
  /// If an input of ones would show nothing of it: where a user can give it data.
  const char* needs_data = nullptr;
};

const OpDefinition& definition_of(const OpInfo& op);

/// Refuses a shape that the op cannot fill. It can be asked before memory is allocated.
void validate_shape(const OpInfo& op, std::span<const int64_t> shape);
/// Refuses an op that a front end cannot run on an input of ones.
void require_no_data(const OpInfo& op);

/// Refuses tensors that the op does not take under this request, and a missing input.
void validate_operands(const OpInfo& op, const Request& request, const Operands& operands);

}  // namespace rngcheck::detail
