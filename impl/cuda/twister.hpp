// Raw words and uniforms from Mersenne Twisters, for the profiles of the frameworks' CPU streams.
// States travel as kernel parameters, so nothing is allocated and the host's copy stays as it is.
#pragma once

#include <cstdint>
#include <span>

#include "rngcheck/tensor.hpp"

namespace rngcheck::cuda {

/// One engine's share of an output: `count` elements from index `first`.
template <class Word>
struct TwisterShare {
  /// The engine's 624 or 312 words on the host, of which `used` have been given out.
  const Word* words;
  int used;
  int64_t first;
  int64_t count;
};

// A float output gets that framework's uniforms, and any other the raw words.
void fill_torch_cpu(const TwisterShare<uint32_t>& share, double low, double high, const Tensor& out,
                    const Execution& execution);
void fill_paddle_cpu(const TwisterShare<uint64_t>& share, float low, float high, const Tensor& out,
                     const Execution& execution);
void fill_mxnet_cpu(std::span<const TwisterShare<uint32_t>> shares, float low, float span,
                    const Tensor& out, const Execution& execution);

}  // namespace rngcheck::cuda
