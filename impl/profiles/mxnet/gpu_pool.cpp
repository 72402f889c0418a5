#include "impl/profiles/mxnet/gpu_pool.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

using Cursor = MxnetGpuPool::Cursor;

/// In saved bytes. No pair can start there.
constexpr uint64_t kNoSpare = UINT64_MAX;

uint64_t words_per_pair(size_t spare_index) { return spare_index == 1 ? 4 : 2; }

void consume(Cursor& cursor, uint64_t words) {
  if (words > UINT64_MAX - cursor.position) {
    refuse("a state at word ", cursor.position, " cannot give ", words,
           " more without passing 2^64; seed the generator again");
  }
  cursor.position += words;
}

Cursor advanced(Cursor cursor, const MxnetDraw& draw, int64_t draws) {
  if (draws == 0 || draw.kind != MxnetDraw::Kind::normal) {
    consume(cursor, draws);
    return cursor;
  }
  const size_t kind = draw.dtype == DType::f64 ? 1 : 0;
  const uint64_t fresh = cursor.spares[kind] ? draws - 1 : draws;
  consume(cursor, (fresh + 1) / 2 * words_per_pair(kind));
  cursor.spares[kind].reset();
  if (fresh % 2 == 1) cursor.spares[kind] = cursor.position - words_per_pair(kind);
  return cursor;
}

Cursor read_cursor(StateReader& reader) {
  Cursor cursor{.position = reader.number()};
  for (size_t kind = 0; kind < cursor.spares.size(); ++kind) {
    const uint64_t pair = reader.number();
    if (pair == kNoSpare) continue;
    if (pair > cursor.position || cursor.position - pair < words_per_pair(kind)) {
      refuse("the saved mxnet-cuda state is damaged: a state at word ", cursor.position,
             " holds a normal from word ", pair);
    }
    cursor.spares[kind] = pair;
  }
  return cursor;
}

}  // namespace

MxnetGpuPool MxnetGpuPool::after(const MxnetDraw& draw, int64_t n) const {
  const int64_t step = mxnet_step(n, kMxnetGpuStates);
  const int64_t full_states = n / step;
  MxnetGpuPool next;
  next.runs_.clear();
  const auto extend = [&](int64_t end, const Cursor& before, int64_t draws) {
    if (end <= (next.runs_.empty() ? 0 : next.runs_.back().end)) return;
    const Cursor cursor = advanced(before, draw, draws);
    if (!next.runs_.empty() && next.runs_.back().cursor == cursor) next.runs_.pop_back();
    next.runs_.push_back({end, cursor});
  };
  for (const Run& run : runs_) {
    extend(std::min(run.end, full_states), run.cursor, step);
    extend(std::min(run.end, full_states + 1), run.cursor, n % step);
    extend(run.end, run.cursor, 0);
  }
  return next;
}

void MxnetGpuPool::write(StateWriter& writer) const {
  for (const Run& run : runs_) {
    writer.number(run.end, 4);
    writer.number(run.cursor.position);
    for (const auto& spare : run.cursor.spares) writer.number(spare.value_or(kNoSpare));
  }
}

MxnetGpuPool MxnetGpuPool::read(StateReader& reader) {
  MxnetGpuPool pool;
  pool.runs_.clear();
  for (int64_t begin = 0; begin < kMxnetGpuStates; begin = pool.runs_.back().end) {
    const auto end = static_cast<int64_t>(reader.number(4));
    if (end <= begin || end > kMxnetGpuStates) {
      refuse("the saved mxnet-cuda state is damaged: a run of states goes from ", begin, " to ",
             end, " in a pool of ", kMxnetGpuStates);
    }
    pool.runs_.push_back({end, read_cursor(reader)});
  }
  return pool;
}

}  // namespace rngcheck::detail
