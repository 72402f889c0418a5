#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>
#include "rngcheck/portable.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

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

Operands make_operands(const Request& request, bool takes_input, bool misaligned, Arena& arena) {
  const auto make = [&](DType dtype) {
    return misaligned ? shifted(arena.allocate(dtype, request.n + 1))
                      : arena.allocate(dtype, request.n);
  };
  Operands operands{.out = make(request.dtype)};
  if (takes_input) {
    operands.input = make(request.dtype);
    operands.mask = make(DType::u8);
    portable::fill(*operands.input, Normal{}, Position{}, {.stream = arena.stream()});
  }
  return operands;
}

}  // namespace

void enter_generator(const Job& job, Arena& arena) {
  const std::vector<std::string> words = split(job.subject, ':');
  const Profile& profile = find_profile(words[0]);
  const Request request{words[1], parse_dtype(words[2]), job.size()};
  const OpInfo& op = profile.op(request.op, request.dtype);
  const bool takes_input = op.takes_input();
  const bool misaligned = job.variant == Variant::misaligned;
  const Operands operands = make_operands(request, takes_input, misaligned, arena);
  const int element = size_of(request.dtype);
  arena.bytes = request.n * (takes_input ? 2 * element + 1 : element);

  enter_draw("rngcheck", profile, request, operands, {.workers = job.threads}, arena);
  if (misaligned) {
    enter_draw("aligned", profile, request, make_operands(request, takes_input, false, arena), {},
               arena);
  } else if (job.threads > 1) {
    enter_draw("1 thread", profile, request, operands, {.workers = 1}, arena);
  } else if (job.threads == 1) {
    enter_draw("reference", profile, request, operands, {.backend = Backend::reference}, arena);
    enter_host_peers(op, operands.out, arena);
  } else if (takes_input) {
    arena.enter_copy();
  } else {
    arena.enter_store_only();
    enter_curand(profile.name, request.op, operands.out, arena);
  }
}

}  // namespace rngcheck::bench
