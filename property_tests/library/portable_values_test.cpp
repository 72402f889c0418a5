// The transforms against long double maths, on words that a stream shows once in billions.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <numbers>
#include <variant>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "property_tests/library/portable_cases.hpp"
#include "property_tests/library/portable_targets.hpp"
#include "property_tests/library/published_engines.hpp"

namespace rngcheck::testing {
namespace {

using Exact = long double;
using reference::Block;

/// The ends, each quarter turn, the logarithm's split at sqrt(1/2), and nothing special.
std::vector<uint64_t> extreme_words(int bits) {
  const uint64_t ones = ~uint64_t{0} >> (64 - bits);
  const uint64_t quarter = ones / 4 + 1;
  const uint64_t split = (bits == 32 ? 0xb504f300 : 0xb504f333f9de6800);
  return {0,           1,           0x1ff,         quarter - 1, quarter,  2 * quarter - 1,
          2 * quarter, 3 * quarter, split - 0x800, split,       ones / 7, ones - 0x1000,
          ones};
}

/// Every pair of extreme words that are `bits` wide.
std::vector<Block> extreme_blocks(int bits) {
  std::vector<Block> blocks;
  const auto word = [](uint64_t x) { return static_cast<uint32_t>(x); };
  for (const uint64_t a : extreme_words(bits)) {
    for (const uint64_t b : extreme_words(bits)) {
      if (bits == 64) blocks.push_back({word(a), word(a >> 32), word(b), word(b >> 32)});
      if (bits == 32 && a <= b) blocks.push_back({word(a), word(b), word(b), word(a)});
    }
  }
  return blocks;
}

/// The z with `share` of the standard normal's mass on [a, b] below it, by bisection.
Exact truncated_quantile(Exact a, Exact b, Exact share) {
  const auto twice_mass = [](Exact from, Exact to) {
    from /= std::numbers::sqrt2_v<Exact>;
    to /= std::numbers::sqrt2_v<Exact>;
    if (from > 0.5) return std::erfc(from) - std::erfc(to);
    return to < -0.5 ? std::erfc(-to) - std::erfc(-from) : std::erf(to) - std::erf(from);
  };
  const Exact whole = twice_mass(a, b);
  Exact low = std::max<Exact>(a, -40);
  Exact high = std::min<Exact>(b, 40);
  for (int step = 0; step < 68; ++step) {
    const Exact z = (low + high) / 2;
    const bool too_low =
        share<0.5 ? twice_mass(a, z) < share * whole : twice_mass(z, b)>(1 - share) * whole;
    (too_low ? low : high) = z;
  }
  return low;
}

/// Holds one element to the documented bound. Real is the working type.
template <class Real>
struct Judge {
  static constexpr int kBits = 8 * sizeof(Real);
  static constexpr Exact kUnit = std::numeric_limits<Real>::epsilon() / 2;

  DType dtype;
  Block words;
  int index;
  uint64_t bits;
  double value = value_of(dtype, bits);

  uint64_t x(int at) const {
    return kBits == 32 ? words[at] : joined(words[2 * at], words[2 * at + 1]);
  }
  Exact u(int at) const {
    const Real step = std::ldexp(Real{1}, -kBits);
    return std::min<Exact>(std::fma(static_cast<Real>(x(at)), step, step / 2), 1 - kUnit);
  }
  static Exact param(double given) { return static_cast<Real>(given); }
  static Exact working_ulp(Exact at) {
    return spacing_at(kBits == 32 ? DType::f32 : DType::f64, static_cast<double>(at));
  }
  /// What rounding to a 16-bit dtype may add, as a multiple of its spacing.
  Exact narrowing(double spacings) const {
    return size_of(dtype) == 2 ? spacings * spacing_at(dtype, value) : 0;
  }
  void expect_near(Exact exact, Exact bound) const {
    EXPECT_LE(std::abs(value - exact), bound) << to_text(value) << " should be " << exact;
  }

  void operator()(Bits /*law*/) const { EXPECT_EQ(bits, words[index]); }
  void operator()(Dropout /*law*/) const { FAIL() << "dropout has tests of its own"; }

  void operator()(Bernoulli law) const {
    EXPECT_EQ(bits, words[index] + Exact{1} <= law.p * 0x1p32L ? 1U : 0U);
  }

  void operator()(Randint law) const {
    const auto low = static_cast<uint64_t>(law.low);
    const __uint128_t range = static_cast<uint64_t>(law.high) - low;
    __uint128_t product = range * joined(words[2 * index], words[2 * index + 1]);
    if (range > 1ULL << 32) product = (product >> 64) + range * joined(words[2], words[3]);
    const uint64_t expected = low + static_cast<uint64_t>(product >> 64);
    EXPECT_EQ(bits, dtype == DType::i32 ? expected & UINT32_MAX : expected);
  }

  void operator()(Uniform law) const {
    const Real low = law.low;
    const Real high = law.high;
    const Exact share = (x(index) >> (kBits - std::numeric_limits<Real>::digits)) * kUnit;
    const Exact exact = std::fma(share, Exact{high - low}, Exact{low});
    EXPECT_TRUE(value >= low && value < high) << value;
    expect_near(exact, working_ulp(exact) + narrowing(1));
    const bool is_least = value - spacing_at(dtype, value) < low;
    EXPECT_TRUE(is_least || value <= exact + working_ulp(exact)) << value << " was rounded up";
  }

  void operator()(Normal law) const {
    const Exact r = std::sqrt(-2 * std::log(u(index / 2 * 2))) * param(law.std);
    const Exact t = 2 * std::numbers::pi_v<Exact> * std::ldexp(Exact(x(index | 1)), -kBits);
    const Exact exact = param(law.mean) + r * (index % 2 == 0 ? std::cos(t) : std::sin(t));
    const bool is_standard = law.mean == 0 && law.std == 1;
    expect_near(exact, 8 * kUnit * r + (is_standard ? 0 : working_ulp(value) / 2) + narrowing(0.5));
  }

  void operator()(Exponential law) const {
    const Exact exact = -std::log(u(index)) / param(law.rate);
    expect_near(exact, 4 * working_ulp(exact) + narrowing(0.5));
  }

  void operator()(TruncatedNormal law) const {
    const Exact mean = param(law.mean);
    const Exact sigma = param(law.std);
    EXPECT_TRUE(value >= param(law.low) && value <= param(law.high)) << value;
    if (sigma == 0) return expect_near(mean, 0);
    const Exact a = (param(law.low) - mean) / sigma;
    const Exact b = (param(law.high) - mean) / sigma;
    const Exact z = truncated_quantile(a, b, u(index));
    const Exact scale = std::max(std::abs(z), std::min<Exact>(1, std::max(-a, b)));
    expect_near(mean + sigma * z, 0x1p-50L * scale * sigma + working_ulp(value) / 2 + narrowing(1));
  }
};

/// The elements that each extreme block gives, one block after another.
std::vector<uint64_t> on_blocks(Backend backend, const LawCase& test,
                                const std::vector<Block>& blocks) {
  const auto each = static_cast<int64_t>(16 / portable::words_used(test.law, test.dtype, 4));
  const Buffer out(backend, test.dtype, each * std::ssize(blocks));
  for (int64_t i = 0; i < std::ssize(blocks); ++i) {
    portable::fill(slice(out.tensor(), i * each, each), test.law, position_of(blocks[i]),
                   {.backend = backend});
  }
  return out.bits();
}

std::vector<Block> blocks_for(const LawCase& test) {
  return extreme_blocks(size_of(test.dtype) == 8 || test.dtype == DType::i32 ? 64 : 32);
}

// The next test holds every other target to the same bits, and so to the same bounds.
TEST(PortableValues, ExtremeWordsStayWithinTheBounds) {
  if (std::numeric_limits<Exact>::digits < 64) GTEST_SKIP() << "long double is too short here";
  for (const LawCase& test : hard_cases()) {
    const std::vector<Block> blocks = blocks_for(test);
    const std::vector<uint64_t> bits = on_blocks(Backend::reference, test, blocks);
    const size_t each = bits.size() / blocks.size();
    for (size_t i = 0; i < bits.size(); ++i) {
      const int index = static_cast<int>(i % each);
      if (test.dtype == DType::f64) {
        std::visit(Judge<double>{test.dtype, blocks[i / each], index, bits[i]}, test.law);
      } else {
        std::visit(Judge<float>{test.dtype, blocks[i / each], index, bits[i]}, test.law);
      }
      ASSERT_FALSE(HasFailure()) << test.name << ", element " << index << " of words "
                                 << join(blocks[i / each]);
    }
  }
}

class PortableTargets : public OnEachTarget {};
INSTANTIATE_TEST_SUITE_P(, PortableTargets, ::testing::ValuesIn(all_targets()), target_name);

/// The worst that a caller may have set: rounding upwards, and on x86 no subnormals.
void set_hostile_float_mode() {
  std::fesetround(FE_UPWARD);
#ifdef __SSE2__
  constexpr unsigned kFlushAndTreatAsZero = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushAndTreatAsZero);
#endif
}

TEST_P(PortableTargets, GiveTheReferencesBitsInAnyFloatMode) {
  // Several chunks and a ragged end, across a carry of the counter's low word.
  constexpr int64_t kSize = 2501;
  const Position start{0x123456789abcdef, 0xfedcba987654321, (uint64_t{1} << 34) - 1204};
  for (const LawCase& test : hard_cases()) {
    const std::vector<Block> blocks = blocks_for(test);
    const auto extremes = on_blocks(Backend::reference, test, blocks);
    const auto run = filled(Backend::reference, test, kSize, start);
    set_hostile_float_mode();
    EXPECT_TRUE(same_bits(on_blocks(backend(), test, blocks), extremes)) << test.name;
    EXPECT_TRUE(same_bits(filled(backend(), test, kSize, start), run)) << test.name;
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetenv(FE_DFL_ENV);
  }
}

TEST(PortableValues, ThreadsIgnoreTheFloatModeOfTheirPool) {
  constexpr int kThreads = 3;
  constexpr int64_t kSize = 100003;
  const LawCase test{Normal{0, 1e-38}, DType::f32};
  const auto expected = filled(Backend::reference, test, kSize, Position{1});
  // OpenMP keeps its threads, so the program's own parallel code may have left any mode in them.
#pragma omp parallel num_threads(kThreads)
  set_hostile_float_mode();
  const auto got = filled(Backend::cpu, test, kSize, Position{1}, kThreads);
#pragma omp parallel num_threads(kThreads)
  std::fesetenv(FE_DFL_ENV);
  EXPECT_TRUE(same_bits(got, expected));
}

/// The CPU writes these two straight to the output, without the padding of a chunk.
TEST_P(PortableTargets, WriteBitsAndUnitUniformsUpToTheEndAndNoFurther) {
  constexpr int kWorkers = 3;
  const Position start{5, 6, (uint64_t{1} << 34) - 200};
  for (const LawCase& test : {LawCase{Bits{}, DType::u32}, LawCase{Uniform{}, DType::f32}}) {
    const auto draws = [&](Backend on, int64_t n) {
      const Buffer buffer(on, test.dtype, n + 256);
      portable::fill(slice(buffer.tensor(), 1, n), test.law, start,
                     {.backend = on, .workers = kWorkers});
      return buffer.bits();
    };
    for (const int64_t n : {1, 15, 16, 17, 95, 96, 97, 191, 192, 193, 200, 201, 392, 393, 100003}) {
      EXPECT_TRUE(same_bits(draws(backend(), n), draws(Backend::reference, n)))
          << to_text(test.dtype) << ", " << n << " elements";
    }
  }
}

TEST_P(PortableTargets, GiveThePublishedWords) {
  const LawCase bits{Bits{}, DType::u32};
  int reached = 0;
  for (const PublishedBlock& block : published_blocks("philox4x32")) {
    // An offset reaches only the first quarter of the counters.
    if (block.rounds != 10 || block.counter[1] >> 30 != 0) continue;
    const Position start{joined(block.key[0], block.key[1]),
                         joined(block.counter[2], block.counter[3]),
                         4 * joined(block.counter[0], block.counter[1])};
    EXPECT_THAT(filled(backend(), bits, 4, start), ::testing::ElementsAreArray(block.output));
    ++reached;
  }
  EXPECT_GT(reached, 0);
  const PublishedOutput nth = published_output("philox4x32");
  EXPECT_EQ(filled(backend(), bits, nth.n, Position{nth.seed}).back(), nth.value);
}

}  // namespace
}  // namespace rngcheck::testing
