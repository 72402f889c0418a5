// PyTorch on an x86 CPU with AVX2. docs/profiles/torch-cpu.md has the rules.
#pragma once

#include <cstdint>
#include <optional>

#include "impl/base/twister_spec.hpp"
#include "impl/reference/mersenne_twister.hpp"
#include "impl/reference/sampler.hpp"
#include "rngcheck/law.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::reference::torch_cpu {

/// A contiguous tensor of at least this many normals is filled in groups of this size.
inline constexpr int64_t kGroup = 16;

SamplerPtr<Twister32> uniform(DType dtype, detail::TorchUniform range);
SamplerPtr<Twister32> randint(detail::Remainder rule);
/// Normals in pairs. The second of a pair waits in `spare`, if need be for a later call.
SamplerPtr<Twister32> paired_normal(DType dtype, Normal law, std::optional<double>& spare);
/// The `n` normals of one call, for `n` of at least kGroup.
SamplerPtr<Twister32> grouped_normal(DType dtype, detail::TorchGroupedNormal law, int64_t n);

/// If kGroup does not divide `n`: how many units come before those of the last group.
int64_t units_before_last_group(DType dtype, detail::TorchGroupedNormal law, int64_t n);

/// Fills `out`, which has one axis.
void permute(Twister32 engine, const Tensor& out);
uint64_t permutation_words(int64_t n);

}  // namespace rngcheck::reference::torch_cpu
