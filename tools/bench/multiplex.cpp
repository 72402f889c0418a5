#include "rngcheck/multiplex.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

namespace rngcheck::bench {
namespace {

constexpr int kCandidates = 4;
constexpr int kRowBytes = 4096;

int64_t row_length(const Job& job, DType dtype) {
  if (job.variant == Variant::tiny_rows) return 1;
  return job.variant == Variant::one_row ? job.size() : kRowBytes / size_of(dtype);
}

}  // namespace

void enter_multiplex(const Job& job, Arena& arena) {
  const std::vector<std::string> words = split(job.subject, ':');
  const bool forward = words[0] == "multiplex";
  const DType dtype = parse_dtype(words[1]);
  const int64_t length = row_length(job, dtype);
  const std::array shape = {job.size() / length, length};
  const auto matrix = [&] {
    return Tensor::dense(arena.noise(dtype, job.size()).data, dtype, shape, job.device);
  };
  const Tensor single = matrix();
  std::array<Tensor, kCandidates> candidates;
  std::ranges::generate(candidates, matrix);
  const Tensor ids = arena.allocate(DType::i32, shape[0]);
  portable::fill(ids, Randint{0, kCandidates}, Position{}, {.stream = arena.stream()});

  const std::shared_ptr<PreparedOperator> op =
      forward ? prepare_multiplex(candidates, ids, single)
              : prepare_multiplex_grad(single, ids, candidates);
  arena.bytes = job.size() * size_of(dtype) * (forward ? 2 : 1 + kCandidates) +
                ids.size() * size_of(ids.dtype);
  arena.enter("rngcheck", [op, stream = arena.stream()] { op->run({.stream = stream}); });
  if (forward) return arena.enter_copy();
  arena.enter_store_only();
}

}  // namespace rngcheck::bench
