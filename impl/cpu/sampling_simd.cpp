// These are plain loops over the arithmetic in impl/shared. The compiler vectorises them for each
// of Highway's targets, and Highway picks one at run time.
#include "impl/cpu/sampling_simd.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "impl/shared/portable_rounding.hpp"

// As in portable_simd.cpp, since the two share the choice of a target.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl/cpu/sampling_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

/// A round goes over all indices before the next starts, as each is one long chain of dependences.
template <class Index>
void shuffle_batch(const detail::Feistel network, const uint32_t* keys, uint64_t first,
                   size_t wanted, Index* out) {
  alignas(64) uint32_t rows[kCountMultiple];
  alignas(64) uint32_t columns[kCountMultiple];
  for (uint32_t i = 0; i < kCountMultiple; ++i) {
    const uint32_t ahead = network.column_of(first) + i;
    rows[i] = network.row_of(first) + (ahead >> network.column_bits);
    columns[i] = network.column_of(ahead);
  }
  for (int round = 0; round < detail::kFeistelRounds; round += 2) {
    for (size_t i = 0; i < kCountMultiple; ++i)
      rows[i] = network.next_row(rows[i], columns[i], keys[round]);
    for (size_t i = 0; i < kCountMultiple; ++i)
      columns[i] = network.next_column(rows[i], columns[i], keys[round + 1]);
  }
  uint32_t highest_row = 0;
  for (size_t i = 0; i < kCountMultiple; ++i) {
    out[i] = static_cast<Index>(network.index_of(rows[i], columns[i]));
    highest_row = std::max(highest_row, rows[i]);
  }
  if (highest_row < network.row_of(network.n)) return;
  for (size_t i = 0; i < wanted; ++i) {
    const uint64_t index = network.index_of(rows[i], columns[i]);
    if (index >= network.n) out[i] = static_cast<Index>(network(index, keys));
  }
}

void shuffle_indices(const detail::Feistel& network, const uint32_t* keys, uint64_t first,
                     size_t count, DType dtype, void* out) {
  for (size_t done = 0; done < count; done += kCountMultiple) {
    const size_t wanted = std::min(count - done, kCountMultiple);
    if (dtype == DType::i32) {
      shuffle_batch(network, keys, first + done, wanted, static_cast<int32_t*>(out) + done);
    } else {
      shuffle_batch(network, keys, first + done, wanted, static_cast<int64_t*>(out) + done);
    }
  }
}

template <DType kDType>
void round_to(const float* values, const uint32_t* words, size_t count, uint16_t* halves) {
  for (size_t i = 0; i < count; ++i)
    halves[i] = detail::rounded_by<kDType>(std::bit_cast<uint32_t>(values[i]), words[i]);
}

void round_by_words(DType dtype, const float* values, const uint32_t* words, size_t count,
                    uint16_t* halves) {
  (dtype == DType::f16 ? round_to<DType::f16> : round_to<DType::bf16>)(values, words, count,
                                                                       halves);
}

/// Before AVX-512 no instruction makes 64-bit integers of floats, so tickets are counted in two
/// halves, whose sums over a group fit 32 bits.
template <class Scale>
detail::GroupSum sum_on(const float* values, size_t count) {
  constexpr int kHalfBits = (detail::kLevelBits + 2) / 2;
  static_assert(detail::kClassesPerGroup << kHalfBits <= int64_t{1} << 32);
  int32_t top = INT32_MIN;
  for (size_t i = 0; i < count; ++i) top = std::max(top, Scale::rank(values[i]));
  if (top >= detail::kBadRank) return {0, top};
  const Scale scale(top);
  uint32_t highs = 0;
  uint32_t lows = 0;
  for (size_t i = 0; i < count; ++i) {
    const float scaled = scale.level(values[i]) * (1 << (detail::kLevelBits - kHalfBits));
    const auto high = static_cast<int32_t>(scaled);
    highs += high;
    lows += static_cast<int32_t>((scaled - static_cast<float>(high)) * (1 << kHalfBits));
  }
  return {(uint64_t{highs} << kHalfBits) + lows, top};
}

detail::GroupSum sum_group(bool logits, const float* values, size_t count) {
  return (logits ? sum_on<detail::LogitScale> : sum_on<detail::WeightScale>)(values, count);
}

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rngcheck::cpu {

HWY_EXPORT(shuffle_indices);
HWY_EXPORT(round_by_words);
HWY_EXPORT(sum_group);

void shuffle_indices(const detail::Feistel& network, const uint32_t* keys, uint64_t first,
                     size_t count, DType dtype, void* out) {
  HWY_DYNAMIC_DISPATCH(shuffle_indices)(network, keys, first, count, dtype, out);
}

void round_by_words(DType dtype, const float* values, const uint32_t* words, size_t count,
                    uint16_t* halves) {
  HWY_DYNAMIC_DISPATCH(round_by_words)(dtype, values, words, count, halves);
}

detail::GroupSum sum_group(bool logits, const float* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(sum_group)(logits, values, count);
}

}  // namespace rngcheck::cpu
#endif
