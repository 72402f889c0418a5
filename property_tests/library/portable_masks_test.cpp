// The operators that read an array: dropout, its gradient, and bernoulli with a p for each element.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <vector>

#include "property_tests/library/portable_cases.hpp"
#include "property_tests/library/portable_targets.hpp"

namespace rngcheck::testing {
namespace {

constexpr Position kStart{11, 2, 400};

class PortableMasks : public OnEachTarget {};
INSTANTIATE_TEST_SUITE_P(, PortableMasks, ::testing::ValuesIn(all_targets()), target_name);

std::vector<uint64_t> words(int64_t n) {
  return filled(Backend::reference, {Bits{}, DType::u32}, n, kStart);
}

/// Every value of a 16-bit dtype; of a wider one the zeros, subnormals, extremes and NaNs.
std::vector<uint64_t> hard_inputs(DType dtype) {
  std::vector<uint64_t> inputs(size_of(dtype) == 2 ? 0x10000 : 0);
  std::iota(inputs.begin(), inputs.end(), 0);
  const uint64_t infinity = bits_of(dtype, INFINITY);
  for (uint64_t repeat = 0; repeat < 67; ++repeat) {
    for (const uint64_t magnitude :
         {uint64_t{0}, 1 + repeat, bits_of(dtype, 0.1) + repeat, infinity - 1, infinity,
          infinity + 1, bits_of(dtype, NAN) - 5}) {
      inputs.push_back(magnitude);
      inputs.push_back(magnitude | bits_of(dtype, -0.0));
    }
  }
  return inputs;
}

uint64_t scaled_bits(DType dtype, uint64_t input, double p) {
  const double value = value_of(dtype, input);
  const double scale = 1 / (1 - p);
  if (std::isnan(value)) return ~uint64_t{0} >> (65 - 8 * size_of(dtype));
  if (dtype == DType::f64) return bits_of(dtype, value * scale);
  return bits_of(dtype, static_cast<float>(value) * static_cast<float>(scale));
}

void expect_dropout(Backend backend, DType dtype, double p) {
  const std::vector<uint64_t> inputs = hard_inputs(dtype);
  const int64_t n = std::ssize(inputs);
  std::vector<uint64_t> kept = words(n);
  std::vector<uint64_t> expected(n);
  for (int64_t i = 0; i < n; ++i) {
    kept[i] = kept[i] >= static_cast<uint64_t>(p * 0x1p32) ? 1 : 0;
    expected[i] = kept[i] == 1 ? scaled_bits(dtype, inputs[i], p) : 0;
  }
  const Execution execution{.backend = backend};
  const Buffer input(backend, dtype, inputs);
  const Buffer out(backend, dtype, n, 1);
  const Buffer mask(backend, DType::u8, n, 7);
  portable::dropout(out.tensor(), mask.tensor(), input.tensor(), {p}, kStart, execution);
  EXPECT_TRUE(same_bits(out.bits(), expected)) << "the output";
  EXPECT_TRUE(same_bits(mask.bits(), kept)) << "the mask";

  // Any byte but 0 counts as kept.
  for (int64_t i = 0; i < n; ++i) kept[i] *= 1 + i % 255;
  const Buffer loose_mask(backend, DType::u8, kept);
  const Buffer gradient(backend, dtype, inputs);
  portable::dropout_backward(gradient.tensor(), loose_mask.tensor(), gradient.tensor(), {p},
                             execution);
  EXPECT_TRUE(same_bits(gradient.bits(), expected)) << "the gradient";

  portable::dropout(input.tensor(), std::nullopt, input.tensor(), {p}, kStart, execution);
  EXPECT_TRUE(same_bits(input.bits(), expected)) << "in place";
}

TEST_P(PortableMasks, DropoutScalesEveryKindOfValue) {
  for (const DType dtype : kFloatDTypes) {
    // With 1/3 the scale is 1.5, which makes ties in the 16-bit dtypes.
    for (const double p : {0.0, 1.0 / 3, 0.1, 1.0}) {
      SCOPED_TRACE(cat(dtype, " with p = ", p));
      expect_dropout(backend(), dtype, p);
    }
  }
}

void expect_flags(Backend backend, const Tensor& p, const std::vector<double>& chances) {
  std::vector<uint64_t> expected = words(p.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] =
        static_cast<double>(expected[i] + 1) <= chances[i % chances.size()] * 0x1p32 ? 1 : 0;
  }
  const Buffer flags(backend, DType::u8, p.size(), 7);
  const Tensor out = Tensor::dense(flags.tensor().data, DType::u8, p.extents(), p.device);
  portable::bernoulli(out, p, kStart, {.backend = backend});
  EXPECT_TRUE(same_bits(flags.bits(), expected))
      << "p of " << to_text(p.dtype) << ", rank " << p.rank;
}

TEST_P(PortableMasks, BernoulliTakesAnArrayOfProbabilities) {
  constexpr int64_t kSize = 1301;
  const std::vector<uint64_t> stream = words(kSize);
  for (const DType dtype : kFloatDTypes) {
    // Each p is next to its element's word, on one side or the other.
    std::vector<uint64_t> bits = {bits_of(dtype, 0), bits_of(dtype, -0.0), 1, bits_of(dtype, 1)};
    for (size_t i = bits.size(); i < kSize; ++i) {
      bits.push_back(bits_of(dtype, (static_cast<double>(stream[i]) + 0.5 * (i % 3)) * 0x1p-32));
    }
    if (backend() == Backend::cuda) {
      for (const double saturating : {-1.0, 2.0, double{NAN}, double{INFINITY}}) {
        bits.push_back(bits_of(dtype, saturating));
      }
    }
    const Buffer p(backend(), dtype, bits);
    const std::vector<double> chances = p.values();
    expect_flags(backend(), p.tensor(), chances);
    expect_flags(backend(), slice(p.tensor(), 1, std::ssize(bits) - 1),
                 {chances.begin() + 1, chances.end()});
    const std::array<int64_t, 2> shape = {3, std::ssize(bits)};
    const std::array<int64_t, 2> broadcast = {0, 1};
    expect_flags(backend(),
                 Tensor::strided(p.tensor().data, dtype, shape, broadcast, p.tensor().device),
                 chances);
  }
}

}  // namespace
}  // namespace rngcheck::testing
