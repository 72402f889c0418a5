// A vector of Philox4x32-10 blocks, laid out to suit one Highway target. `kInFlight` such vectors
// cover the latency of a round.
#if defined(RNGCHECK_PHILOX_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RNGCHECK_PHILOX_LANES_INL
#undef RNGCHECK_PHILOX_LANES_INL
#else
#define RNGCHECK_PHILOX_LANES_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "impl/base/engine_constants.hpp"
#include "impl/shared/portable_transforms.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Words>
HWY_INLINE void store_words(Words words, uint32_t* out) {
  hn::StoreU(words, hn::DFromV<Words>(), out);
}

/// As uniforms on [0, 1).
template <class Words>
HWY_INLINE void store_words(Words words, float* out) {
  using Layout = detail::FloatLayout<float>;
  const hn::RebindToSigned<hn::DFromV<Words>> signed_tag;
  const hn::RebindToFloat<hn::DFromV<Words>> tag;
  const auto steps = hn::BitCast(signed_tag, hn::ShiftRight<Layout::kSpareBits>(words));
  hn::StoreU(hn::Mul(hn::ConvertTo(tag, steps), hn::Set(tag, Layout::kUniformStep)), tag, out);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

/// One block a 64-bit lane. Only two ports take 512-bit vectors, so every instruction that they are
/// spared counts. Highway has neither a masked XOR nor these shuffles, hence the intrinsics.
class PhiloxLanes {
 public:
  using Tag = hn::Full512<uint64_t>;
  using Vector = hn::Vec<Tag>;
  static constexpr size_t kBlocks = 8;
  static constexpr size_t kInFlight = 6;

  static HWY_INLINE Vector lane_blocks() { return {_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7)}; }
  static HWY_INLINE Vector key(uint32_t word) {
    return hn::BitCast(Tag(), hn::Set(Halves(), word));
  }

  HWY_INLINE void start(Vector block_low, uint64_t block_high, uint64_t subsequence) {
    a_ = block_low;
    b_ = hn::Set(Tag(), block_high);
    c_ = hn::Set(Tag(), subsequence);
    d_ = hn::Set(Tag(), subsequence >> 32);
  }

  /// A word is the lane's low half. The last round XORs the high halves where they are, so the one
  /// before it leaves `b_` and `d_` there.
  HWY_INLINE void round(size_t number, Vector key0, Vector key1) {
    const Vector p = multiply(a_, detail::kPhiloxMultiplier0);
    const Vector q = multiply(c_, detail::kPhiloxMultiplier1);
    const size_t to_come = detail::kPhiloxRounds - 1 - number;
    if (to_come == 0) {
      a_ = xor_high_halves(q, b_, key0);
      c_ = xor_high_halves(p, d_, key1);
      return;
    }
    // The first round's q is the same in every block, and through memory it could not be hoisted.
    const bool by_load = number > 0 && to_come > 1;
    a_ = hn::Xor(by_load ? high_half_by_load(q) : swapped(q), hn::Xor(b_, key0));
    c_ = hn::Xor(swapped(p), hn::Xor(d_, key1));
    b_ = to_come == 1 ? swapped(q) : q;
    d_ = to_come == 1 ? swapped(p) : p;
  }

  template <class Value>
  HWY_INLINE void store(Value* out) const {
    store_words(picked<1, 0>(a_, c_), out);
    store_words(picked<3, 2>(a_, c_), out + 2 * kBlocks);
  }

 private:
  using Halves = hn::Full512<uint32_t>;

  static HWY_INLINE hn::Vec<Halves> halves(Vector x) { return hn::BitCast(Halves(), x); }
  static HWY_INLINE Vector multiply(Vector x, uint32_t factor) {
    return hn::MulEven(halves(x), hn::Set(Halves(), factor));
  }
  static HWY_INLINE Vector swapped(Vector x) {
    return hn::BitCast(Tag(), hn::Shuffle2301(halves(x)));
  }

  /// A load can do this shuffle itself, on ports that are idle. It is slow to start, so it pays for
  /// only one product of the two.
  static HWY_INLINE Vector high_half_by_load(Vector x) {
    __m512 stored = _mm512_castsi512_ps(x.raw);
    asm("" : "+m"(stored));
    return {_mm512_castps_si512(_mm512_movehdup_ps(stored))};
  }

  /// The low halves stay those of `x`.
  static HWY_INLINE Vector xor_high_halves(Vector x, Vector y, Vector z) {
    constexpr __mmask16 kHighHalves = 0xAAAA;
    constexpr int kXorOfThree = 0x96;
    return {_mm512_mask_ternarylogic_epi32(x.raw, kHighHalves, y.raw, z.raw, kXorOfThree)};
  }

  /// Of every four halves, two of `x` and then the same two of `y`.
  template <int kFirst, int kSecond>
  static HWY_INLINE hn::Vec<Halves> picked(Vector x, Vector y) {
    return {_mm512_castps_si512(_mm512_shuffle_ps(_mm512_castsi512_ps(x.raw),
                                                  _mm512_castsi512_ps(y.raw),
                                                  _MM_SHUFFLE(kSecond, kFirst, kSecond, kFirst)))};
  }

  Vector a_, b_, c_, d_;
};

#elif HWY_TARGET == HWY_AVX2

/// One block a 32-bit lane, as AVX2 has too few registers to leave half of each empty. Of every
/// four lanes, `c_` and `d_` have the middle two swapped: that is how a product's halves come out
/// of one shuffle each. Highway has no such shuffle, hence the intrinsics.
class PhiloxLanes {
 public:
  using Tag = hn::Full256<uint32_t>;
  using Vector = hn::Vec<Tag>;
  static constexpr size_t kBlocks = 8;
  /// With four, too much is spilled.
  static constexpr size_t kInFlight = 3;

  static HWY_INLINE Vector lane_blocks() { return {_mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7)}; }
  static HWY_INLINE Vector key(uint32_t word) { return hn::Set(Tag(), word); }

  HWY_INLINE void start(Vector block_low, uint64_t block_high, uint64_t subsequence) {
    a_ = block_low;
    b_ = hn::Set(Tag(), block_high);
    c_ = hn::Set(Tag(), subsequence);
    d_ = hn::Set(Tag(), subsequence >> 32);
  }

  HWY_INLINE void round(size_t /*number*/, Vector key0, Vector key1) {
    const Product p = multiply(a_, detail::kPhiloxMultiplier0);
    const Product q = multiply(c_, detail::kPhiloxMultiplier1);
    a_ = hn::Xor(q.high, hn::Xor(b_, key0));
    c_ = hn::Xor(p.high, hn::Xor(d_, key1));
    b_ = q.low;
    d_ = p.low;
  }

  template <class Value>
  HWY_INLINE void store(Value* out) const {
    const Vector front_01 = hn::InterleaveLower(Tag(), a_, b_);
    const Vector front_23 = hn::InterleaveUpper(Tag(), a_, b_);
    const Vector back_02 = hn::InterleaveLower(Tag(), c_, d_);
    const Vector back_13 = hn::InterleaveUpper(Tag(), c_, d_);
    store_words(picked<0, 1, 0, 1>(front_01, back_02), out);
    store_words(picked<2, 3, 0, 1>(front_01, back_13), out + kBlocks);
    store_words(picked<0, 1, 2, 3>(front_23, back_02), out + 2 * kBlocks);
    store_words(picked<2, 3, 2, 3>(front_23, back_13), out + 3 * kBlocks);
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
  static constexpr size_t kInFlight = 4;

  // GCC compiles an implicit one without the target's features, which NEON's vectors need.
  HWY_INLINE PhiloxLanes() {}

  /// The block of each lane, counted from the vector's first, in the order that `store` undoes.
  static HWY_INLINE Vector lane_blocks() {
    uint64_t blocks[kBlocks];
    for (size_t lane = 0; lane < kBlocks; ++lane)
      blocks[lane] = lane / 2 + lane % 2 * (kBlocks / 2);
    return hn::LoadU(Tag(), blocks);
  }

  static HWY_INLINE Vector key(uint32_t word) { return hn::Set(Tag(), word); }

  HWY_INLINE void start(Vector block_low, uint64_t block_high, uint64_t subsequence) {
    a_ = block_low;
    b_ = hn::Set(Tag(), block_high);
    c_ = hn::Set(Tag(), subsequence);
    d_ = hn::Set(Tag(), subsequence >> 32);
  }

  HWY_INLINE void round(size_t /*number*/, Vector key0, Vector key1) {
    const Vector p = multiply(a_, detail::kPhiloxMultiplier0);
    const Vector q = multiply(c_, detail::kPhiloxMultiplier1);
    a_ = hn::Xor(high_half(q), hn::Xor(b_, key0));
    c_ = hn::Xor(high_half(p), hn::Xor(d_, key1));
    b_ = q;
    d_ = p;
  }

#if HWY_TARGET == HWY_SCALAR
  template <class Value>
  HWY_INLINE void store(Value* out) const {
    for (const Vector word : {a_, b_, c_, d_}) {
      store_words(hn::Set(hn::CappedTag<uint32_t, 1>(), hn::GetLane(word)), out++);
    }
  }

 private:
  static HWY_INLINE Vector multiply(Vector x, uint32_t factor) {
    return hn::Set(Tag(), (hn::GetLane(x) & UINT32_MAX) * factor);
  }
  static HWY_INLINE Vector high_half(Vector x) { return hn::ShiftRight<32>(x); }
#else
  template <class Value>
  HWY_INLINE void store(Value* out) const {
    const Vector front = joined(a_, b_);
    const Vector back = joined(c_, d_);
    store_words(halves(hn::InterleaveLower(Tag(), front, back)), out);
    store_words(halves(hn::InterleaveUpper(Tag(), front, back)), out + 2 * kBlocks);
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

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
