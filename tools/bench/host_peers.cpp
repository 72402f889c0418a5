#include <random>
#include <span>

#include "impl/profiles/standard_ops.hpp"
#include "tools/bench/contenders.hpp"

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#define RNGCHECK_HAS_RANDOM123
#endif

// The peers get the instructions that our own AVX2 code has.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define RNGCHECK_AT_ITS_BEST __attribute__((flatten, target_clones("avx2", "default")))
#else
#define RNGCHECK_AT_ITS_BEST __attribute__((flatten))
#endif

namespace rngcheck::bench {
namespace {

RNGCHECK_AT_ITS_BEST void standard_uniform(std::span<float> out, std::mt19937& engine) {
  std::uniform_real_distribution<float> distribution;
  for (float& value : out) value = distribution(engine);
}

RNGCHECK_AT_ITS_BEST void standard_normal(std::span<float> out, std::mt19937& engine) {
  std::normal_distribution<float> distribution;
  for (float& value : out) value = distribution(engine);
}

#ifdef RNGCHECK_HAS_RANDOM123
RNGCHECK_AT_ITS_BEST void random123_uniform(std::span<float> out, uint32_t key) {
  const r123::Philox4x32 philox;
  for (size_t block = 0; block < out.size() / 4; ++block) {
    const auto words = philox({{static_cast<uint32_t>(block)}}, {{key}});
    for (size_t lane = 0; lane < 4; ++lane) {
      out[4 * block + lane] = static_cast<float>(static_cast<int32_t>(words[lane] >> 8)) * 0x1p-24F;
    }
  }
}
#endif

}  // namespace

bool has_random123() {
#ifdef RNGCHECK_HAS_RANDOM123
  return true;
#else
  return false;
#endif
}

void enter_host_peers(const OpInfo& op, const Tensor& out, Arena& arena) {
  const bool uniform = op.definition == &detail::uniform_op();
  if (out.dtype != DType::f32 || (!uniform && op.definition != &detail::normal_op())) return;
  const std::span values(static_cast<float*>(out.data), out.size());
#ifdef RNGCHECK_HAS_RANDOM123
  if (uniform) {
    arena.enter("Random123", [values, key = 0U]() mutable { random123_uniform(values, ++key); });
  }
#endif
  arena.enter("std::mt19937", [values, uniform, engine = std::mt19937()]() mutable {
    uniform ? standard_uniform(values, engine) : standard_normal(values, engine);
  });
}

}  // namespace rngcheck::bench
