// The frameworks' CPU streams on a GPU. States travel as kernel parameters, so nothing is allocated
// and the host's copy stays as it is.
#pragma once

#include <cstdint>
#include <span>

#include "impl/base/mxnet_pool.hpp"
#include "impl/base/twister_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::cuda {

/// One engine's share of an output: `count` elements from index `first`. Those at a negative index
/// are drawn and dropped.
template <class Word>
struct TwisterShare {
  /// The engine's 624 or 312 words on the host, of which `used` have been given out.
  const Word* words;
  int used;
  int64_t first;
  int64_t count;
};

void fill_torch_cpu(const TwisterShare<uint32_t>& share, const detail::TorchCpuTransform& transform,
                    const Tensor& out, const Execution& execution);
void fill_paddle_cpu(const TwisterShare<uint64_t>& share,
                     const detail::PaddleCpuTransform& transform, const Tensor& out,
                     const Execution& execution);
void fill_mxnet_cpu(std::span<const TwisterShare<uint32_t>> shares, const detail::MxnetDraw& draw,
                    const Tensor& out, const Execution& execution);

/// `invalid` is the bits of infinity times 0 on the host, whose sign differs between processors.
void paddle_cpu_dropout(const TwisterShare<uint64_t>& share, detail::PaddleDropout dropout,
                        uint64_t invalid, const Operands& operands, const Execution& execution);
void paddle_cpu_dropout_backward(detail::PaddleDropout dropout, uint64_t invalid,
                                 const Operands& operands, const Execution& execution);

}  // namespace rngcheck::cuda
