#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "property_tests/support/expectations.hpp"
#include "rngcheck/params.hpp"
#include "rngcheck/tensor.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

TEST(DType, EveryHalfValueRoundTripsAndTiesGoToEven) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    const uint64_t infinity = bits_of(dtype, INFINITY);
    for (uint64_t bits = 0; bits < infinity; ++bits) {
      const double value = value_of(dtype, bits);
      const double middle = value + spacing_at(dtype, value) / 2;
      ASSERT_EQ(bits_of(dtype, value), bits);
      ASSERT_EQ(bits_of(dtype, -value), bits | 0x8000);
      ASSERT_EQ(bits_of(dtype, middle), bits + bits % 2);
      ASSERT_EQ(bits_of(dtype, std::nextafter(middle, 0)), bits);
    }
  }
  EXPECT_EQ(value_of(DType::f16, 0x7bff), 65504);
  EXPECT_EQ(value_of(DType::f16, 0x0001), 0x1p-24);
  EXPECT_EQ(bits_of(DType::f16, 1e300), 0x7c00U);
}

TEST(DType, WideFloatsRoundAsTheHardwareDoes) {
  for (const double value : {0.0, -0.0, 0.1, -1e-45, 7e-46, 1e-310, 3.4028235e38, 1.0 + 0x1p-24}) {
    EXPECT_EQ(bits_of(DType::f32, value), std::bit_cast<uint32_t>(static_cast<float>(value)));
    EXPECT_EQ(bits_of(DType::f64, value), std::bit_cast<uint64_t>(value));
  }
}

TEST(DType, IntegersPrintWithTheirSign) {
  EXPECT_EQ(element_text(DType::i32, bits_of(DType::i32, -7)), "-7");
  EXPECT_EQ(element_text(DType::u32, 0xffffffff), "4294967295");
  EXPECT_EQ(element_text(DType::i64, 1ULL << 63), "-9223372036854775808");
}

TEST(Text, NumbersAreTakenWholeOrRefused) {
  EXPECT_EQ(parse_unsigned("0xFFFFFFFFFFFFFFFF", "seed"), UINT64_MAX);
  EXPECT_EQ(parse_unsigned("010", "seed"), 10U);
  EXPECT_EQ(parse_integer("-9223372036854775808", "low"), INT64_MIN);
  for (const char* text : {"", "-1", "18446744073709551616", "0x", "1e-3", "12 ", "0x-1"}) {
    RNGCHECK_EXPECT_REFUSED(parse_unsigned(text, "seed"), "seed must be a whole number");
  }
  RNGCHECK_EXPECT_REFUSED(parse_integer("-1", "n", 0), "from 0 to");
  for (const char* text : {"nan", "1e999", "0,5", ""}) {
    RNGCHECK_EXPECT_REFUSED(parse_param(text, "p"), "parameter p must be a number");
  }
}

TEST(Text, AnUnknownNameGetsTheNearest) {
  RNGCHECK_EXPECT_REFUSED(parse_dtype("bf61"), "did you mean 'bf16'?");
}

TEST(Params, IntegersStayExactPastTheRangeOfF64) {
  const Params params = {{"high", parse_param("9007199254740993", "high")}, {"low", 0.5}};
  EXPECT_EQ(integer_param(params, "high"), 9007199254740993);
  RNGCHECK_EXPECT_REFUSED(integer_param(params, "low"), "whole number");
}

TEST(Tensor, RefusesViewsThatCannotBeWritten) {
  std::array<float, 16> memory{};
  using Extents = std::vector<int64_t>;
  const auto view = [&](const Extents& shape, const Extents& strides) {
    return Tensor::strided(&memory[8], DType::f32, shape, strides);
  };
  EXPECT_NO_THROW(validate_output(view({2, 3}, {-1, 2}), "out"));
  EXPECT_NO_THROW(validate_input(view({2, 3}, {0, 1}), "in"));
  RNGCHECK_EXPECT_REFUSED(validate_output(view({2, 3}, {0, 1}), "out"), "overlap");
  RNGCHECK_EXPECT_REFUSED(validate_output(view({2, 3}, {2, 1}), "out"), "overlap");
  RNGCHECK_EXPECT_REFUSED(view({2, -3}, {1, 1}), "negative");
  RNGCHECK_EXPECT_REFUSED(view({1LL << 40, 1LL << 40}, {1, 1}), "more than");
  RNGCHECK_EXPECT_REFUSED(view(Extents(9, 1), Extents(9, 1)), "0 to 8 dimensions");
  RNGCHECK_EXPECT_REFUSED(validate_output(Tensor::flat(nullptr, DType::f32, 1), "out"), "no data");
}

}  // namespace
}  // namespace rngcheck
