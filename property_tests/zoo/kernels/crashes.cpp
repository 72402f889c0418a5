// Kernels that crash, hang or throw, at some sizes only.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "counter_kernels.hpp"

using namespace zoo;

namespace {

// The workspace is allocated for large calls only, but every call with a tail uses it.
int null_workspace(Call call) {
  std::vector<float> workspace(call->n >= 64 ? 4 : 0);
  volatile float* const volatile tail = workspace.data();
  for (int64_t lane = 0; lane < call->n % 4; ++lane) tail[lane] = 0;
  return by_blocks(call);
}

// Counts down by fours to exactly zero, which a size with a tail never reaches.
int steps_over_zero(Call call) {
  volatile int64_t left = call->n;
  while (left != 0) {
    const int64_t first = call->n - left;
    if (first < call->n) store(call, first, each<unit>(block_at(call, first / 4)));
    left = left - 4;
  }
  return 0;
}

// The table of chunks is one short unless the size is a multiple of theirs or under it.
Pcg from_a_short_table(Call call, uint64_t first) {
  const std::vector<uint64_t> starts(std::max<int64_t>(call->n / kChunk, 1), first);
  return pcg_at(call, starts.at(first / kChunk));
}

constexpr rngcheck_subject kSubjects[] = {
    subject("crashes-on-a-short-tail", kUniform, null_workspace, one_per<4>),
    subject("hangs-on-a-tail", kUniform, steps_over_zero, one_per<4>),
    subject("throws-on-a-partial-chunk", kUniform, by_chunks<from_a_short_table>, one_per<1>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
