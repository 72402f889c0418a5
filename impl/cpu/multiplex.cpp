// Work is split by bytes, not by rows, so that one huge row uses every thread.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <vector>

#include "impl/base/multiplex_backends.hpp"
#include "impl/cpu/parallel_chunks.hpp"
#include "impl/shared/integer_list.hpp"

namespace rngcheck::cpu {
namespace {

constexpr int64_t kChunkBytes = 1 << 16;

/// A row of one element is moved inline: a call of memcpy would cost more than the copy.
void copy_bytes(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes == 2) {
    std::memcpy(to, from, 2);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

/// Calls `visit(index, offset, bytes)` on each piece of [begin, end) that lies in one stretch of
/// `length` bytes.
void for_each_piece(int64_t begin, int64_t end, int64_t length, const auto& visit) {
  for (int64_t index = begin / length; begin < end; ++index) {
    const int64_t stop = std::min(end, (index + 1) * length);
    visit(index, begin, stop - begin);
    begin = stop;
  }
}

}  // namespace

void route(const detail::Routing& routing, int workers) {
  const int64_t total = routing.bytes();
  if (total == 0) return;
  std::vector<std::byte*> branches;
  branches.reserve(routing.branches.size());
  for (const Tensor& branch : routing.branches) {
    branches.push_back(static_cast<std::byte*>(branch.data));
  }
  const auto in_parallel = [workers](int64_t bytes, int64_t length, const auto& visit) {
    for_each_chunk(bytes, kChunkBytes, workers,
                   [&](int64_t begin, int64_t end) { for_each_piece(begin, end, length, visit); });
  };

  const bool forward = routing.pass == detail::Routing::Pass::forward;
  if (!forward) {
    in_parallel(total * std::ssize(branches), total, [&](int64_t id, int64_t at, int64_t bytes) {
      std::memset(branches[id] + (at - id * total), 0, bytes);
    });
  }
  const detail::IntegerList ids(routing.ids);
  auto* const merged = static_cast<std::byte*>(routing.merged.data);
  in_parallel(total, total / routing.rows(), [&](int64_t row, int64_t at, int64_t bytes) {
    std::byte* const branch = branches[ids[row]];
    copy_bytes((forward ? merged : branch) + at, (forward ? branch : merged) + at, bytes);
  });
}

}  // namespace rngcheck::cpu
