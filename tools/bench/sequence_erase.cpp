#include "rngcheck/sequence_erase.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <vector>

#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

namespace rngcheck::bench {
namespace {

constexpr int64_t kSequenceLength = 256;

/// Uneven ones are as many: one holds nearly all values, and the others one each.
Tensor make_offsets(const Job& job, Arena& arena) {
  std::vector<int64_t> offsets(job.size() / kSequenceLength + 1);
  const int64_t step = job.variant == Variant::uneven ? 1 : kSequenceLength;
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = i * step;
  offsets.back() = job.size();
  const Tensor tensor = arena.allocate(DType::i64, std::ssize(offsets));
  cuda::copy(tensor.data, offsets.data(), offsets.size() * sizeof(int64_t), arena.stream());
  cuda::synchronize(arena.stream());
  return tensor;
}

}  // namespace

void enter_sequence_erase(const Job& job, Arena& arena) {
  const DType dtype = parse_dtype(split(job.subject, ':')[1]);
  const Execution execution{.stream = arena.stream()};
  const bool sparse = job.variant == Variant::sparse_tokens;
  const int64_t tokens = sparse || job.variant == Variant::many_tokens ? 100'000 : 100;
  // But for sparse tokens, about a tenth of the values are erased.
  const auto draw = [&](int64_t n, uint64_t seed) {
    if (sparse) return arena.noise(dtype, n);
    const Tensor drawn = arena.allocate(dtype, n);
    portable::fill(drawn, Randint{0, 10 * tokens}, Position{seed}, execution);
    return drawn;
  };
  const Tensor offsets = make_offsets(job, arena);
  const EraseOperands operands{.values = draw(job.size(), 1),
                               .lod = {offsets},
                               .tokens = draw(tokens, 2),
                               .out = arena.allocate(dtype, job.size()),
                               .out_offsets = arena.allocate(offsets.dtype, offsets.size())};
  const int64_t survivors = sequence_erase(operands, execution);
  arena.bytes = (job.size() + survivors + tokens) * size_of(dtype) +
                2 * offsets.size() * size_of(offsets.dtype);
  const std::shared_ptr<PreparedOperator> op = prepare_sequence_erase(operands);
  arena.enter("rngcheck", [op, execution] { op->run(execution); });
  arena.enter_copy();
}

}  // namespace rngcheck::bench
