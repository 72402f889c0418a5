#include "impl/reference/mxnet.hpp"

#include <cmath>
#include <cstdint>

#include "impl/reference/curand_transforms.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/libstdcxx.hpp"
#include "impl/reference/philox.hpp"

namespace rngcheck::reference::mxnet {
namespace {

using detail::MxnetDraw;
using detail::MxnetStates;
using Kind = MxnetDraw::Kind;

template <class Real>
SamplerPtr<Twister32> cpu_sampler_in(MxnetDraw draw) {
  const auto scaled = [draw](Real x) { return cast_bits(draw.dtype, x * draw.scale + draw.shift); };
  if (draw.kind == Kind::uniform) {
    return make_sampler<Twister32>(kCanonicalWords<Real, Twister32>, [=](Twister32& engine) {
      return scaled(canonical<Real>(engine));
    });
  }
  return make_sampler<Twister32>(
      kVaryingWords, [=](Twister32& engine) { return scaled(polar_normals<Real>(engine)[0]); });
}

/// The words of a GPU pool. It remembers the last block, as most neighbours share one.
class PoolWords {
 public:
  explicit PoolWords(uint32_t key) : key_(key) {}

  uint32_t at(int64_t state, uint64_t position) {
    if (state != state_ || position / 4 != block_number_) {
      state_ = state;
      block_number_ = position / 4;
      block_ = philox_block(key_, state, block_number_);
    }
    return block_[position % 4];
  }

 private:
  uint32_t key_;
  int64_t state_ = -1;
  uint64_t block_number_ = 0;
  Block block_{};
};

/// Normal number `turn` of this call from one state.
double gpu_normal(PoolWords& words, const MxnetStates& states, int64_t state, int64_t turn,
                  bool wide) {
  const int64_t fresh = states.spare ? turn - 1 : turn;
  const uint64_t pair = fresh < 0 ? *states.spare : states.position + fresh / 2 * (wide ? 4 : 2);
  const int member = fresh % 2 == 0 ? 0 : 1;
  Block block{};
  for (int i = 0; i < (wide ? 4 : 2); ++i) block[i] = words.at(state, pair + i);
  return wide ? curand_normals(block)[member] : curand_normals(block[0], block[1])[member];
}

uint64_t gpu_element(const MxnetDraw& draw, PoolWords& words, const MxnetStates& states,
                     int64_t state, int64_t turn) {
  const bool wide = draw.dtype == DType::f64;
  double x = 0;
  if (draw.kind == Kind::normal) {
    x = gpu_normal(words, states, state, turn, wide);
  } else {
    const uint32_t word = words.at(state, states.position + turn);
    if (draw.kind == Kind::bits) return word;
    x = wide ? 1 - (word + 1.0) * 0x1p-32 : 1 - curand_unit(word);
  }
  return cast_bits(draw.dtype, wide ? std::fma(x, double{draw.scale}, double{draw.shift})
                                    : std::fma(static_cast<float>(x), draw.scale, draw.shift));
}

}  // namespace

SamplerPtr<Twister32> cpu_sampler(MxnetDraw draw) {
  if (draw.kind == Kind::bits) return raw_words<Twister32>();
  // f16 is no floating-point type to the C++ library, so MXNet draws it in f64.
  return draw.dtype == DType::f32 ? cpu_sampler_in<float>(draw) : cpu_sampler_in<double>(draw);
}

void fill_gpu(const MxnetDraw& draw, const MxnetStates& states, int64_t step, int64_t begin,
              int64_t end, int64_t first, const Tensor& out) {
  PoolWords words(states.key);
  for (int64_t i = begin; i < end; ++i) {
    store_bits(out, i - first, gpu_element(draw, words, states, i / step, i % step));
  }
}

}  // namespace rngcheck::reference::mxnet
