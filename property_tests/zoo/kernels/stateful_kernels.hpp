// Sound kernels with opaque state. A fault replaces one of their parts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <random>

#include "engines.hpp"
#include "transforms.hpp"

namespace zoo {

/// State made by `Create`, of which the first `Saved` bytes are saved.
template <auto Create, class State = decltype(Create(0)), size_t Saved = sizeof(State)>
inline constexpr rngcheck_state_type kState = {
    .create = [](uint64_t seed, uint64_t) -> void* { return new State(Create(seed)); },
    .destroy = [](void* state) { delete static_cast<State*>(state); },
    .save =
        [](const void* state, void* bytes, size_t capacity) {
          if (capacity >= Saved) std::memcpy(bytes, state, Saved);
          return Saved;
        },
    .restore =
        [](void* state, const void* bytes, size_t size) {
          if (size != Saved) return 1;
          std::memcpy(state, bytes, Saved);
          return 0;
        }};

constexpr rngcheck_subject stateful(const char* name, const rngcheck_operand& result,
                                    rngcheck_kernel fill, const rngcheck_state_type& state) {
  rngcheck_subject declared = subject(name, result, fill, nullptr);
  declared.state = &state;
  return declared;
}

// A pool of Mersenne Twisters, each of which fills its share of the output.

using Pool = std::array<std::mt19937, 2>;

inline std::mt19937 pool_member(uint64_t seed, uint64_t member) {
  std::seed_seq words{seed, seed >> 32, member};
  return std::mt19937(words);
}

template <auto Member = pool_member>
Pool make_pool(uint64_t seed) {
  return {Member(seed, 0), Member(seed, 1)};
}

inline int fill_from(Pool& pool, Call call) {
  const int64_t share = ceil_div(call->n, std::ssize(pool));
  int64_t i = 0;
  for (std::mt19937& engine : pool) {
    for (const int64_t end = std::min(i + share, call->n); i < end; ++i)
      output<float>(call)[i] = unit(engine());
  }
  return 0;
}

inline int pool_uniform(Call call) { return fill_from(*static_cast<Pool*>(call->state), call); }

// Normals made in pairs, of which the second waits for the next element or call.

struct Spare {
  float value = 0;
  int32_t is_held = 0;
};

struct NormalState {
  Xoshiro engine;
  Spare spare;
};

inline NormalState make_normal_state(uint64_t seed) {
  return {{{splitmix(seed, 0), splitmix(seed, 1), splitmix(seed, 2), splitmix(seed, 3)}}};
}

inline int fill_normals(Xoshiro& engine, Spare& spare, Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    if (spare.is_held != 0) {
      output<float>(call)[i] = spare.value;
      spare = {};
    } else {
      const float u = positive_unit(engine());
      const auto pair = box_muller(u, engine());
      output<float>(call)[i] = pair[0];
      spare = {pair[1], 1};
    }
  }
  return 0;
}

inline int cached_normal(Call call) {
  auto& state = *static_cast<NormalState*>(call->state);
  return fill_normals(state.engine, state.spare, call);
}

}  // namespace zoo
