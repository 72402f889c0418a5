// Sound kernels whose state is a seed and an offset. A fault replaces one of their parts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "engines.hpp"
#include "transforms.hpp"

namespace zoo {

template <class T, size_t Width>
void store(Call call, int64_t first, const std::array<T, Width>& values) {
  T* const result = output<T>(call) + first;
  for (int64_t lane = 0; lane < std::min<int64_t>(Width, call->n - first); ++lane)
    result[lane] = values[lane];
}

// One Philox sequence, four elements a block. The offset counts blocks.

inline Block block_at(Call call, uint64_t index) {
  return philox(call->position.seed, call->position.subsequence, call->position.offset + index);
}

template <auto BlockAt = block_at, auto Values = each<unit>>
int by_blocks(Call call) {
  for (int64_t first = 0; first < call->n; first += 4)
    store(call, first, Values(BlockAt(call, first / 4)));
  return 0;
}

// A GPU's grid-stride loop, run on the host. Each thread has a Philox subsequence and makes four
// elements on each trip. The offset counts blocks within a subsequence.

inline constexpr int64_t kThreadsPerBlock = 256;
inline constexpr int64_t kFullGrid = 2160 * kThreadsPerBlock;

inline Block thread_block(Call call, uint64_t thread, uint64_t index) {
  return philox(call->position.seed, thread, call->position.offset + index);
}

template <auto Draw = thread_block>
std::array<float, 4> four_floats(Call call, uint64_t thread, uint64_t trip) {
  return each<unit>(Draw(call, thread, trip));
}

inline std::array<double, 4> four_doubles(Call call, uint64_t thread, uint64_t trip) {
  const auto join = [](uint64_t high, uint64_t low) {
    return static_cast<double>((high << 32 | low) >> 11) * 0x1p-53;
  };
  const Block a = thread_block(call, thread, 2 * trip);
  const Block b = thread_block(call, thread, 2 * trip + 1);
  return {join(a.word[0], a.word[1]), join(a.word[2], a.word[3]), join(b.word[0], b.word[1]),
          join(b.word[2], b.word[3])};
}

template <auto Values = four_floats<>>
int by_grid(Call call) {
  for (int64_t first = 0; first < call->n; first += 4)
    store(call, first, Values(call, first / 4 % kFullGrid, first / 4 / kFullGrid));
  return 0;
}

template <int BlocksPerTrip = 1>
uint64_t grid_trips(Call call) {
  return BlocksPerTrip * ceil_div(call->n, 4 * kFullGrid);
}

// A hash of each element's position. The offset counts elements.

inline uint32_t threefry_at(Call call, uint64_t i) {
  return threefry(call->position.seed, call->position.offset + i);
}

inline uint64_t splitmix_at(Call call, uint64_t i) {
  return splitmix(scramble(call->position.seed), call->position.offset + i);
}

template <auto WordAt, auto Value>
int by_index(Call call) {
  auto* const result = output<decltype(Value(0))>(call);
  for (int64_t i = 0; i < call->n; ++i) result[i] = Value(WordAt(call, i));
  return 0;
}

// PCG, in chunks that each skip ahead to their own start. The offset counts words.

inline constexpr int64_t kChunk = 4096;

inline Pcg pcg_at(Call call, uint64_t first) {
  return {call->position.seed, call->position.offset + first};
}

template <auto EngineAt = pcg_at, auto Value = unit>
int by_chunks(Call call) {
  for (int64_t first = 0; first < call->n; first += kChunk) {
    Pcg engine = EngineAt(call, first);
    for (int64_t i = first; i < std::min(first + kChunk, call->n); ++i)
      output<float>(call)[i] = Value(engine());
  }
  return 0;
}

// Rejection samplers of a normal within [-1, 1]. About one try in seven is rejected.

inline constexpr int kMostTries = 32;

template <class NextWord>
float truncated_normal(NextWord&& next) {
  float x = 0;
  for (int tries = 0; tries < kMostTries; ++tries) {
    x = 2 * unit(next()) - 1;
    if (unit(next()) < std::exp(-x * x / 2)) break;
  }
  return x;
}

/// Each element goes on where the last one stopped. The offset counts words.
inline int sequential_rejection(Call call) {
  Pcg engine = pcg_at(call, 0);
  for (int64_t i = 0; i < call->n; ++i) output<float>(call)[i] = truncated_normal(engine);
  return 0;
}

template <int Words>
uint64_t words_each(Call call) {
  return Words * call->n;
}

/// Each element has a subsequence. The offset counts blocks, of two tries each.
inline int per_thread_rejection(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    Block block{};
    output<float>(call)[i] = truncated_normal([&, words = 0]() mutable {
      if (words % 4 == 0) block = thread_block(call, i, words / 4);
      return block.word[words++ % 4];
    });
  }
  return 0;
}

// Dropout, which draws its mask again for the backward pass. The offset counts blocks.

inline constexpr rngcheck_operand kDropoutInput = {.name = "x", .dtype = RNGCHECK_F32};
inline constexpr rngcheck_operand kDropout = out(RNGCHECK_F32, "dropout:0.25");

inline float dropped(float x, uint32_t word) { return word < 1U << 30 ? 0 : x * (1 / 0.75F); }

template <auto BlockAt>
int drop(Call call, const void* from, void* to) {
  Block block{};
  for (int64_t i = 0; i < call->n; ++i) {
    if (i % 4 == 0) block = BlockAt(call, i / 4);
    static_cast<float*>(to)[i] = dropped(static_cast<const float*>(from)[i], block.word[i % 4]);
  }
  return 0;
}

template <auto BlockAt = block_at>
int dropout_forward(Call call) {
  return drop<BlockAt>(call, call->inputs[0].data, call->outputs[0].data);
}

template <auto BlockAt = block_at>
int dropout_backward(Call call) {
  return drop<BlockAt>(call, call->grad_output->data, call->grad_input->data);
}

inline int plain_dropout(Call call) {
  for (int64_t i = 0; i < call->n; ++i)
    output<float>(call)[i] = dropped(input<float>(call)[i], block_at(call, i / 4).word[i % 4]);
  return 0;
}

struct DropoutParts {
  rngcheck_kernel fill = dropout_forward<>;
  Reserve reserve = one_per<4>;
  rngcheck_kernel backward = dropout_backward<>;
  rngcheck_kernel cpu_twin = plain_dropout;
};

constexpr rngcheck_subject dropout(const char* name, const DropoutParts& parts) {
  rngcheck_subject declared = subject(name, kDropout, parts.fill, parts.reserve);
  declared.inputs = &kDropoutInput;
  declared.input_count = 1;
  declared.backward = parts.backward;
  declared.cpu_twin = parts.cpu_twin;
  return declared;
}

// A mask of [steps, features] that is the same at every step, as in variational dropout.

inline constexpr std::array<rngcheck_axis, 2> kStepsAndFeatures = {{{.most = 6}, {}}};
inline constexpr rngcheck_operand kBroadcastMask = {
    .name = "out", .dtype = RNGCHECK_U8, .shared_axes = RNGCHECK_AXIS(0), .expect = kMask.expect};

inline int broadcast_mask(Call call) {
  uint8_t* const result = output<uint8_t>(call);
  const int64_t features = call->shape[1];
  for (int64_t i = 0; i < call->n; ++i)
    result[i] = i < features ? mask(threefry_at(call, i)) : result[i - features];
  return 0;
}

template <int Axis>
uint64_t extent(Call call) {
  return call->shape[Axis];
}

constexpr rngcheck_subject broadcast(const char* name, const rngcheck_operand& result,
                                     Reserve reserve) {
  rngcheck_subject declared = subject(name, result, broadcast_mask, reserve);
  declared.axes = kStepsAndFeatures.data();
  declared.axis_count = 2;
  return declared;
}

}  // namespace zoo
