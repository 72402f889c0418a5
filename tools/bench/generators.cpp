#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "impl/profiles/standard_ops.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"
#include "tools/bench/thrust_shuffle.hpp"

namespace rngcheck::bench {
namespace {

void enter_draw(std::string name, const Profile& profile, const Request& request,
                const Operands& operands, Execution execution, Arena& arena) {
  execution.stream = arena.stream();
  const std::shared_ptr<ProfileGenerator> generator = profile.make_generator({});
  arena.enter(std::move(name), [=] { generator->draw(request, operands, execution); });
}

/// All of `tensor` but its first element.
Tensor shifted(const Tensor& tensor) {
  return Tensor::flat(static_cast<std::byte*>(tensor.data) + size_of(tensor.dtype), tensor.dtype,
                      tensor.size() - 1, tensor.device);
}

Operands make_operands(const Request& request, const OpInfo& op, bool misaligned, Arena& arena) {
  const auto make = [&](DType dtype) {
    return misaligned ? shifted(arena.allocate(dtype, request.n + 1))
                      : arena.allocate(dtype, request.n);
  };
  Operands operands{.out = make(request.dtype)};
  const detail::OpDefinition& definition = detail::definition_of(op);
  for (const auto* others : {&definition.inputs, &definition.extra_outputs}) {
    for (const detail::OpOperand& other : *others)
      operands.*other.place = make(other.dtype.value_or(request.dtype));
  }
  if (operands.input)
    portable::fill(*operands.input, Normal{}, Position{}, {.stream = arena.stream()});
  return operands;
}

void enter_thrust([[maybe_unused]] const Tensor& out, [[maybe_unused]] Arena& arena) {
  if constexpr (kHasCuda) {
    const Tensor room = arena.allocate(DType::u8, out.size() + (1 << 20));
    arena.enter("Thrust", [=, stream = arena.stream()] { thrust_shuffle(out, room, stream); });
  }
}

}  // namespace

void enter_generator(const Job& job, Arena& arena) {
  const std::vector<std::string> words = split(job.subject, ':');
  const Profile& profile = find_profile(words[0]);
  const Request request{words[1], parse_dtype(words[2]), job.size()};
  const OpInfo& op = profile.op(request.op, request.dtype);
  const bool misaligned = job.variant == Variant::misaligned;
  const Operands operands = make_operands(request, op, misaligned, arena);
  for (const auto& tensor : {std::optional(operands.out), operands.input, operands.mask})
    arena.bytes += tensor ? request.n * size_of(tensor->dtype) : 0;

  enter_draw("rngcheck", profile, request, operands, {.workers = job.threads}, arena);
  if (misaligned) {
    enter_draw("aligned", profile, request, make_operands(request, op, false, arena), {}, arena);
  } else if (job.threads > 1) {
    enter_draw("1 thread", profile, request, operands, {.workers = 1}, arena);
  } else if (job.threads == 1) {
    enter_draw("reference", profile, request, operands, {.backend = Backend::reference}, arena);
    enter_host_peers(op, operands.out, arena);
  } else if (op.takes_input()) {
    arena.enter_copy();
  } else {
    arena.enter_store_only();
    enter_curand(profile.name, request.op, operands.out, arena);
    if (op.definition == &detail::permutation_op() && profile.name == "portable")
      enter_thrust(operands.out, arena);
  }
}

}  // namespace rngcheck::bench
