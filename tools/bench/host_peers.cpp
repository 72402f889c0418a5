#include <cstddef>
#include <cstdint>
#include <random>
#include <span>

#include "impl/profiles/standard_ops.hpp"
#include "tools/bench/contenders.hpp"
#include "tools/bench/fastest_build.hpp"

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#define RNGCHECK_HAS_RANDOM123
#endif

namespace rngcheck::bench {
namespace {

template <class Distribution>
struct StandardLoop {
  std::mt19937 engine;

  void operator()(std::span<float> out) {
    Distribution distribution;
    for (float& value : out) value = distribution(engine);
  }
};

#ifdef RNGCHECK_HAS_RANDOM123
struct Random123Loop {
  uint32_t calls = 0;

  void operator()(std::span<float> out) {
    const r123::Philox4x32 philox;
    const uint32_t key = ++calls;
    for (size_t block = 0; block < out.size() / 4; ++block) {
      const auto words = philox({{static_cast<uint32_t>(block)}}, {{key}});
      for (size_t lane = 0; lane < 4; ++lane) {
        out[4 * block + lane] =
            static_cast<float>(static_cast<int32_t>(words[lane] >> 8)) * 0x1p-24F;
      }
    }
  }
};
#endif

template <class Loop>
void enter_loop(const char* name, const Tensor& out, Arena& arena) {
  const std::span values(static_cast<float*>(out.data), out.size());
  arena.enter(name, [values, loop = FastestBuild<Loop>()]() mutable { loop(values); });
}

}  // namespace

bool has_random123() {
#ifdef RNGCHECK_HAS_RANDOM123
  return true;
#else
  return false;
#endif
}

void enter_host_peers(const OpInfo& op, const Tensor& out, Arena& arena) {
  if (out.dtype != DType::f32) return;
  if (op.definition == &detail::uniform_op()) {
#ifdef RNGCHECK_HAS_RANDOM123
    enter_loop<Random123Loop>("Random123", out, arena);
#endif
    enter_loop<StandardLoop<std::uniform_real_distribution<float>>>("std::mt19937", out, arena);
  } else if (op.definition == &detail::normal_op()) {
    enter_loop<StandardLoop<std::normal_distribution<float>>>("std::mt19937", out, arena);
  }
}

}  // namespace rngcheck::bench
