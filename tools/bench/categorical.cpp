#include <array>
#include <cstdint>
#include <memory>

#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

namespace rngcheck::bench {

void enter_categorical(const Job& job, Arena& arena) {
  const DType dtype = parse_dtype(split(job.subject, ':').back());
  const std::array<int64_t, 2> shape = {job.rows, job.size() / job.rows};
  const Tensor weights =
      Tensor::dense(arena.allocate(dtype, job.size()).data, dtype, shape, job.device);
  portable::fill(weights, Uniform{}, Position{}, {.stream = arena.stream()});
  const std::shared_ptr<PreparedOperator> op = portable::prepare_categorical(
      {weights, arena.noise(DType::u64, job.rows), arena.noise(DType::u64, job.rows),
       arena.allocate(DType::i64, job.rows), job.variant == Variant::logits});
  arena.bytes = job.size() * size_of(dtype);
  const Execution execution{.stream = arena.stream(), .workers = job.threads};
  arena.enter("rngcheck", [op, execution] { op->run(execution); });
  if (job.device.is_cuda()) return arena.enter_copy();
  arena.enter("reference", [op] { op->run({.backend = Backend::reference}); });
}

}  // namespace rngcheck::bench
