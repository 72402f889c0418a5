// Paddle 3.3 on a CPU. docs/profiles/paddle-cpu.md has the rules.
#pragma once

#include <cstdint>
#include "impl/base/twister_spec.hpp"
#include "impl/reference/mersenne_twister.hpp"
#include "impl/reference/sampler.hpp"
#include "rngcheck/law.hpp"

namespace rngcheck::reference::paddle_cpu {

/// The engine after `paddle.seed(seed)`.
Twister64 seeded_engine(uint64_t seed);

SamplerPtr<Twister64> uniform(DType dtype, Uniform law);
SamplerPtr<Twister64> normal(DType dtype, Normal law);
detail::PaddleTruncation truncation(DType dtype, TruncatedNormal law);
SamplerPtr<Twister64> truncated_normal(DType dtype, detail::PaddleTruncation cut);
SamplerPtr<Twister64> bernoulli(DType dtype, Bernoulli law);

struct DropoutRule : detail::PaddleDropout {
  DType dtype;

  /// 1 where kept.
  SamplerPtr<Twister64> mask() const;
  /// The bits of an output element, from those of the input.
  uint64_t forward(uint64_t input, bool kept) const;
  /// The bits of the input's gradient, from those of the output's.
  uint64_t backward(uint64_t gradient, bool kept) const;
};

}  // namespace rngcheck::reference::paddle_cpu
