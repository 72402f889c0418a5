#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "property_tests/library/portable_cases.hpp"
#include "property_tests/library/portable_targets.hpp"

namespace rngcheck::testing {
namespace {

std::vector<uint64_t> round_bits(Backend backend, DType dtype, const std::vector<uint64_t>& bits,
                                 Position start) {
  const Buffer input(backend, DType::f32, bits);
  const Buffer out(backend, dtype, std::ssize(bits));
  portable::stochastic_round(out.tensor(), input.tensor(), start, {.backend = backend});
  return out.bits();
}

class StochasticRound : public OnEachTarget {};

// Of the 2^32 words, exactly `outward` take a value away from zero. That is its mean.
TEST_P(StochasticRound, GoesOutwardForJustTheShareOfWordsThatItsFractionIs) {
  struct Case {
    DType dtype;
    float value;
    uint64_t below;
    uint32_t outward;
  };
  const std::vector<Case> cases = {
      {DType::bf16, 1 + 0x1p-9F, 0x3f80, 1U << 30},
      {DType::bf16, -1 - 0x1p-23F, 0xbf80, 1U << 16},
      {DType::bf16, 0x1.fffffep0F, 0x3fff, 0xffffU << 16},
      {DType::bf16, 0x1p-149F, 0, 1U << 16},
      {DType::bf16, 0x1.ffp127F, 0x7f7f, 1U << 31},
      {DType::f16, 1 + 0x1p-23F, 0x3c00, 1U << 19},
      {DType::f16, -0x1.ffep-15F, 0x83ff, 3U << 30},
      {DType::f16, 0x1.4p-23F, 2, 1U << 31},
      {DType::f16, 0x1.000002p-33F, 0, (1U << 23) + 1},
      {DType::f16, -0x1p-56F, 0x8000, 1},
      {DType::f16, 65512, 0x7bff, 1U << 30},
  };
  for (const auto& [dtype, value, below, outward] : cases) {
    const std::vector<uint64_t> input(4, std::bit_cast<uint32_t>(value));
    EXPECT_THAT(
        round_bits(backend(), dtype, input, position_of({0, outward - 1, outward, UINT32_MAX})),
        ::testing::ElementsAre(below + 1, below + 1, below, below))
        << value << " to " << to_text(dtype);
  }
}

TEST_P(StochasticRound, KeepsEveryValueThatItsDtypeHas) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    std::vector<uint64_t> input;
    std::vector<uint64_t> expected;
    for (uint64_t half = 0; half < 1 << 16; ++half) {
      const double value = value_of(dtype, half);
      input.push_back(std::bit_cast<uint32_t>(static_cast<float>(value)));
      expected.push_back(std::isnan(value) ? 0x7fff : half);
    }
    EXPECT_TRUE(same_bits(round_bits(backend(), dtype, input, {1}), expected));
  }
}

TEST_P(StochasticRound, NoWordMakesANumberOfNanOrOfAnOverflow) {
  // Adding noise to the bits would turn the first into infinity and the second into -0.
  const std::vector<uint64_t> nans = {0x7f800001, 0x7fffffff, 0xff800001, 0xffffffff};
  const std::vector<uint64_t> huge = {0x47800000, 0xc7800000, 0x7f7fffff, 0xff800000};
  for (const uint32_t word : {0U, UINT32_MAX}) {
    const Position start = position_of({word, word, word, word});
    for (const DType dtype : {DType::f16, DType::bf16})
      EXPECT_THAT(round_bits(backend(), dtype, nans, start), ::testing::Each(0x7fff));
    EXPECT_THAT(round_bits(backend(), DType::f16, huge, start),
                ::testing::ElementsAre(0x7c00, 0xfc00, 0x7c00, 0xfc00));
  }
}

TEST_P(StochasticRound, AgreesWithTheReferenceAtEveryExponent) {
  std::vector<uint64_t> input;
  for (uint64_t bits = 0; bits < 1ULL << 32; bits += 40'009) input.push_back(bits);
  for (const DType dtype : {DType::f16, DType::bf16}) {
    EXPECT_TRUE(same_bits(round_bits(backend(), dtype, input, {2, 3, 8}),
                          round_bits(Backend::reference, dtype, input, {2, 3, 8})));
  }
}

INSTANTIATE_TEST_SUITE_P(, StochasticRound, ::testing::ValuesIn(all_targets()), target_name);

TEST(StochasticRoundCall, BadInputChangesNothing) {
  Generator generator;
  const Buffer input(Backend::cpu, DType::f32, 8);
  const Buffer out(Backend::cpu, DType::bf16, 8, 0x5A);
  const auto run = [&](const Tensor& to, const Tensor& from) {
    portable::stochastic_round(to, from, generator);
  };
  RNGCHECK_EXPECT_REFUSED(run(out.tensor(), slice(input.tensor(), 0, 7)), "shape [7]");
  RNGCHECK_EXPECT_REFUSED(run(out.tensor(), Buffer(Backend::cpu, DType::f64, 8).tensor()),
                          "must be f32, not f64");
  RNGCHECK_EXPECT_REFUSED(run(input.tensor(), input.tensor()), "f16 or bf16, not f32");
  const Tensor later_half = Tensor::flat(slice(input.tensor(), 4, 4).data, DType::f16, 8);
  RNGCHECK_EXPECT_REFUSED(run(later_half, input.tensor()), "overlaps");
  EXPECT_EQ(generator.position().offset, 0U);
  EXPECT_THAT(out.bits(), ::testing::Each(0x5A));
}

}  // namespace
}  // namespace rngcheck::testing
