// Philox4x32-10 for one Highway target. It is included once for each, hence the toggling guard.
#if defined(RNGCHECK_PHILOX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RNGCHECK_PHILOX_INL
#undef RNGCHECK_PHILOX_INL
#else
#define RNGCHECK_PHILOX_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "impl/base/engine_constants.hpp"
#include "rngcheck/generator.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2

/// One block a 32-bit lane, as AVX2 has too few registers to leave half of each empty. Of every
/// four lanes, `c_` and `d_` have the middle two swapped: that is how a product's halves come out
/// of one shuffle each. Highway has no such shuffle, hence the intrinsics.
class PhiloxLanes {
 public:
  using Tag = hn::Full256<uint32_t>;
  using Vector = hn::Vec<Tag>;
  static constexpr size_t kBlocks = 8;

  static HWY_INLINE Vector lane_blocks() { return {_mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7)}; }

  HWY_INLINE void start(Vector block_low, uint64_t block_high, uint64_t subsequence) {
    a_ = block_low;
    b_ = hn::Set(Tag(), block_high);
    c_ = hn::Set(Tag(), subsequence);
    d_ = hn::Set(Tag(), subsequence >> 32);
  }

  HWY_INLINE void round(Vector key0, Vector key1) {
    const Product p = multiply(a_, detail::kPhiloxMultiplier0);
    const Product q = multiply(c_, detail::kPhiloxMultiplier1);
    a_ = hn::Xor(q.high, hn::Xor(b_, key0));
    c_ = hn::Xor(p.high, hn::Xor(d_, key1));
    b_ = q.low;
    d_ = p.low;
  }

  HWY_INLINE void store(uint32_t* words) const {
    const Vector front_01 = hn::InterleaveLower(Tag(), a_, b_);
    const Vector front_23 = hn::InterleaveUpper(Tag(), a_, b_);
    const Vector back_02 = hn::InterleaveLower(Tag(), c_, d_);
    const Vector back_13 = hn::InterleaveUpper(Tag(), c_, d_);
    hn::StoreU(picked<0, 1, 0, 1>(front_01, back_02), Tag(), words);
    hn::StoreU(picked<2, 3, 0, 1>(front_01, back_13), Tag(), words + kBlocks);
    hn::StoreU(picked<0, 1, 2, 3>(front_23, back_02), Tag(), words + 2 * kBlocks);
    hn::StoreU(picked<2, 3, 2, 3>(front_23, back_13), Tag(), words + 3 * kBlocks);
  }

 private:
  struct Product {
    Vector low, high;
  };

  /// Of every four lanes, two of `x` and then two of `y`.
  template <int kX0, int kX1, int kY0, int kY1>
  static HWY_INLINE Vector picked(Vector x, Vector y) {
    return {_mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(x.raw), _mm256_castsi256_ps(y.raw), _MM_SHUFFLE(kY1, kY0, kX1, kX0)))};
  }

  static HWY_INLINE Product multiply(Vector x, uint32_t factor) {
    const Vector factors = hn::Set(Tag(), factor);
    const Vector even = hn::BitCast(Tag(), hn::MulEven(x, factors));
    const Vector odd = hn::BitCast(Tag(), hn::MulEven(hn::Shuffle2301(x), factors));
    return {picked<0, 2, 0, 2>(even, odd), picked<1, 3, 1, 3>(even, odd)};
  }

  Vector a_, b_, c_, d_;
};

#else

/// One block a 64-bit lane. A word is the lane's low half; the high half is never read.
class PhiloxLanes {
 public:
  using Tag = hn::CappedTag<uint64_t, 8>;
  using Vector = hn::Vec<Tag>;
  static constexpr size_t kBlocks = hn::MaxLanes(Tag());

  // GCC compiles an implicit one without the target's features, which NEON's vectors need.
  HWY_INLINE PhiloxLanes() {}

  /// The block of each lane, counted from the vector's first, in the order that `store` undoes.
  static HWY_INLINE Vector lane_blocks() {
    uint64_t blocks[kBlocks];
    for (size_t lane = 0; lane < kBlocks; ++lane)
      blocks[lane] = lane / 2 + lane % 2 * (kBlocks / 2);
    return hn::LoadU(Tag(), blocks);
  }

  HWY_INLINE void start(Vector block_low, uint64_t block_high, uint64_t subsequence) {
    a_ = block_low;
    b_ = hn::Set(Tag(), block_high);
    c_ = hn::Set(Tag(), subsequence);
    d_ = hn::Set(Tag(), subsequence >> 32);
  }

  HWY_INLINE void round(Vector key0, Vector key1) {
    const Vector p = multiply(a_, detail::kPhiloxMultiplier0);
    const Vector q = multiply(c_, detail::kPhiloxMultiplier1);
    a_ = hn::Xor(high_half(q), hn::Xor(b_, key0));
    c_ = hn::Xor(high_half(p), hn::Xor(d_, key1));
    b_ = q;
    d_ = p;
  }

#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void store(uint32_t* words) const {
    for (const Vector word : {a_, b_, c_, d_}) *words++ = static_cast<uint32_t>(hn::GetLane(word));
  }

 private:
  static HWY_INLINE Vector multiply(Vector x, uint32_t factor) {
    return hn::Set(Tag(), (hn::GetLane(x) & UINT32_MAX) * factor);
  }
  static HWY_INLINE Vector high_half(Vector x) { return hn::ShiftRight<32>(x); }
#else
  HWY_INLINE void store(uint32_t* words) const {
    const Vector front = joined(a_, b_);
    const Vector back = joined(c_, d_);
    hn::StoreU(halves(hn::InterleaveLower(Tag(), front, back)), Halves(), words);
    hn::StoreU(halves(hn::InterleaveUpper(Tag(), front, back)), Halves(), words + 2 * kBlocks);
  }

 private:
  using Halves = hn::Repartition<uint32_t, Tag>;

  static HWY_INLINE hn::Vec<Halves> halves(Vector x) { return hn::BitCast(Halves(), x); }
  static HWY_INLINE Vector multiply(Vector x, uint32_t factor) {
    return hn::MulEven(halves(x), hn::Set(Halves(), factor));
  }
  // A shuffle, because shifts compete with the multiplications for their ports.
  static HWY_INLINE Vector high_half(Vector x) {
    return hn::BitCast(Tag(), hn::Shuffle2301(halves(x)));
  }
  static HWY_INLINE Vector joined(Vector low, Vector high) {
    return hn::BitCast(Tag(), hn::OddEven(halves(hn::ShiftLeft<32>(high)), halves(low)));
  }
#endif

  Vector a_, b_, c_, d_;
};

#endif

/// Writes at least `count` blocks as if the counter's low word never carried, which makes parts of
/// the first rounds the same for all of them.
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86
// Otherwise GCC finishes one vector's rounds before it starts the next one's.
__attribute__((optimize("schedule-insns", "sched-pressure")))
#endif
HWY_NOINLINE inline void generate_without_carry(Position start, size_t count, uint32_t* words) {
  // Independent vectors, to cover the latency of a multiplication. With four, AVX2 spills too much.
  constexpr size_t kInFlight = HWY_TARGET == HWY_AVX2 ? 3 : 4;
  const PhiloxLanes::Tag tag;
  const uint64_t first = start.offset / kWordsPerBlock;
  PhiloxLanes::Vector keys[detail::kPhiloxRounds][2];
  for (uint64_t round = 0; round < detail::kPhiloxRounds; ++round) {
    keys[round][0] = hn::Set(tag, start.seed + round * detail::kPhiloxKeyStep0);
    keys[round][1] = hn::Set(tag, (start.seed >> 32) + round * detail::kPhiloxKeyStep1);
  }
  auto counter = hn::Add(hn::Set(tag, first), PhiloxLanes::lane_blocks());
  for (size_t done = 0; done < count; done += kInFlight * PhiloxLanes::kBlocks) {
    PhiloxLanes vectors[kInFlight];
    for (PhiloxLanes& lanes : vectors) {
      lanes.start(counter, first >> 32, start.subsequence);
      counter = hn::Add(counter, hn::Set(tag, PhiloxLanes::kBlocks));
    }
#pragma GCC unroll 10
    for (const auto& key : keys) {
      for (PhiloxLanes& lanes : vectors) lanes.round(key[0], key[1]);
    }
    for (const PhiloxLanes& lanes : vectors) {
      lanes.store(words);
      words += kWordsPerBlock * PhiloxLanes::kBlocks;
    }
  }
}

inline void generate_words(Position start, size_t count, uint32_t* words) {
  constexpr uint64_t kWordsPerCarry = kWordsPerBlock << 32;
  while (count > 0) {
    const size_t part = HWY_MIN(count, kWordsPerCarry - start.offset % kWordsPerCarry);
    generate_without_carry(start, hwy::DivCeil(part, kWordsPerBlock), words);
    start.offset += part;
    words += part;
    count -= part;
  }
}

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
