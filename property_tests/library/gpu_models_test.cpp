#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "impl/reference/cuda_maths.hpp"
#include "impl/reference/sfu.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::reference {
namespace {

/// Of the results for every `step`-th word in [first, end). A change in any one result changes it.
uint64_t checksum(uint32_t first, uint32_t end, uint32_t step, const auto& result_of) {
  uint64_t sum = 0;
  uint64_t weight = 1;
  for (uint32_t word = first; word < end; word += step, weight += 2)
    sum += weight * result_of(word);
  return sum;
}

uint64_t checksum(float (*model)(float), float first, float end, uint32_t step) {
  return checksum(
      std::bit_cast<uint32_t>(first), std::bit_cast<uint32_t>(end), step,
      [&](uint32_t word) { return std::bit_cast<uint32_t>(model(std::bit_cast<float>(word))); });
}

// These checksums are of an H100's own results.

TEST(Sfu, SineAndCosineAreTheRecordedOnes) {
  EXPECT_EQ(checksum(sfu_sin, 0, 1.5F, 4099), 0x2dddf9132f4f317eU);
  EXPECT_EQ(checksum(sfu_cos, 0, 1.5F, 4099), 0xee64ce7f1fcb49c1U);
  EXPECT_EQ(checksum(sfu_sin, 1.5F, 6.3F, 3), 0x3f349f0a3126dd84U);
  EXPECT_EQ(checksum(sfu_cos, 1.5F, 6.3F, 3), 0x7012bab47060473bU);
}

TEST(Sfu, LogarithmIsTheRecordedOne) {
  EXPECT_EQ(checksum(sfu_log2, 1, 2, 1), 0x3241e33a86bfa9fU);
  EXPECT_EQ(checksum(sfu_log2, 0.5F, 1, 1), 0x2a8b6ccaae2b65bcU);
  EXPECT_EQ(checksum(sfu_log2, 0x1p-34F, 16, 257), 0xe772509d777e8b1cU);
}

TEST(Sfu, RootIsTheRecordedOne) {
  EXPECT_EQ(checksum(sfu_sqrt, 1, 2, 1), 0x33dc131403ef9280U);
  EXPECT_EQ(checksum(sfu_sqrt, 2, 4, 1), 0x44ed1f1736708513U);
  EXPECT_EQ(checksum(sfu_sqrt, 0x1p-30F, 128, 1021), 0x394dfacd374c39a2U);
  EXPECT_EQ(std::bit_cast<uint32_t>(sfu_sqrt(-0.0F)), 0x80000000U);
}

TEST(Sfu, ReciprocalIsTheRecordedOne) {
  const auto high_word_of_result = [](uint64_t high_word) {
    return std::bit_cast<uint64_t>(sfu_reciprocal(std::bit_cast<double>(high_word << 32))) >> 32;
  };
  EXPECT_EQ(checksum(0x3FF00000, 0x40100000, 1, high_word_of_result), 0x63a37a0f21c632e2U);
}

template <class Real>
void expect_within_ulps(Real value, long double exact, double ulps) {
  const long double ulp =
      std::ldexp(1.0L, std::ilogb(exact) + 1 - std::numeric_limits<Real>::digits);
  ASSERT_LE(std::abs(value - exact), ulps * ulp) << value;
}

TEST(CudaMaths, StaysWithinTheErrorsThatCudaDocuments) {
  constexpr int kSteps = 20011;
  for (int i = 1; i < kSteps && !HasFailure(); ++i) {
    const double share = static_cast<double>(i) / kSteps;
    const double unit = std::exp2(-54 * share * share);
    const auto narrow = static_cast<float>(0.999 * unit);
    const auto angle = static_cast<float>(8 * share);
    expect_within_ulps(cuda_log(unit), std::log(static_cast<long double>(unit)), 1);
    expect_within_ulps(cuda_log(narrow), std::log(double{narrow}), 1);
    expect_within_ulps(cuda_cos(angle), std::cos(double{angle}), 2);
    const auto [sine, cosine] = cuda_sincospi(2 * share);
    ASSERT_NEAR(sine, std::sin(2 * std::numbers::pi_v<long double> * share), 0x1p-52);
    ASSERT_NEAR(cosine, std::cos(2 * std::numbers::pi_v<long double> * share), 0x1p-52);
  }
}

}  // namespace
}  // namespace rngcheck::reference
