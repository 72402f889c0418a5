// What the tests of the `portable` stream share: hard laws, and a way to any block of words.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "impl/reference/philox.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {

inline constexpr std::array kFloatDTypes = {DType::f16, DType::bf16, DType::f32, DType::f64};

/// The counter that Philox turns into `block`.
inline reference::Block invert_philox(reference::Block block, std::array<uint32_t, 2> key) {
  const auto divide = [](uint32_t product, uint32_t odd) {
    uint32_t inverse = odd;  // Each Newton step doubles the number of right bits.
    for (int step = 0; step < 4; ++step) inverse *= 2 - odd * inverse;
    return product * inverse;
  };
  const auto high = [](uint64_t a, uint64_t b) { return static_cast<uint32_t>(a * b >> 32); };
  for (uint32_t round = detail::kPhiloxRounds; round-- > 0;) {
    const uint32_t a = divide(block[3], detail::kPhiloxMultiplier0);
    const uint32_t c = divide(block[1], detail::kPhiloxMultiplier1);
    block = {
        a,
        block[0] ^ high(c, detail::kPhiloxMultiplier1) ^ (key[0] + round * detail::kPhiloxKeyStep0),
        c,
        block[2] ^ high(a, detail::kPhiloxMultiplier0) ^
            (key[1] + round * detail::kPhiloxKeyStep1)};
  }
  return block;
}

inline uint64_t joined(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }

/// A place where the stream has these four words. One counter in four is within an offset's reach.
inline Position position_of(const reference::Block& words) {
  for (uint32_t seed = 0;; ++seed) {
    const reference::Block counter = invert_philox(words, {seed, 0});
    if (counter[1] >> 30 != 0) continue;
    return {seed, joined(counter[2], counter[3]), 4 * joined(counter[0], counter[1])};
  }
}

struct LawCase {
  Law law;
  DType dtype;
  std::string name;
};

inline void add_float_cases(std::vector<LawCase>& cases, DType dtype) {
  const auto add = [&](const char* name, const Law& law) {
    cases.push_back({law, dtype, cat(name, " in ", dtype)});
  };
  const double least = value_of(dtype, 1);
  const double most = value_of(dtype, bits_of(dtype, INFINITY) - 1);
  add("standard uniform", Uniform{});
  add("uniform with inexact ends", Uniform{-0.7, 0.3});
  add("uniform that rounds up to high", Uniform{1000, 1001});
  add("uniform up to zero", Uniform{-1, 0});
  add("uniform from -0", Uniform{-0.0, 3 * least});
  add("uniform whose last value is zero", Uniform{-2 * least, least});
  add("uniform of one value", Uniform{1, 1 + spacing_at(dtype, 1)});
  add("widest uniform", Uniform{-most / 2, most / 2});
  add("standard normal", Normal{});
  add("shifted normal", Normal{-3.1, 0.3});
  add("constant normal", Normal{-0.0, 0});
  add("subnormal normal", Normal{0, 20 * least});
  add("widest normal", Normal{0, most / 10});
  add("standard exponential", Exponential{});
  add("exponential with an inexact reciprocal", Exponential{0.9999});
  add("slowest exponential", Exponential{50 / most});
  add("fastest exponential", Exponential{0.9 * most});
  add("standard truncation", TruncatedNormal{});
  add("no truncation", TruncatedNormal{0, 1, -INFINITY, INFINITY});
  add("upper half", TruncatedNormal{0, 1, -0.0, INFINITY});
  add("lower half", TruncatedNormal{0, 1, -INFINITY, 0});
  add("near tail", TruncatedNormal{0.1, 0.7, 0.9, 6.1});
  add("middle tail", TruncatedNormal{0, 1, -15, -6});
  add("farthest upper tail", TruncatedNormal{0, 1, 30, INFINITY});
  add("farthest lower tail", TruncatedNormal{0, 1, -INFINITY, -30});
  add("narrow truncation", TruncatedNormal{0, 1, -1e-6, 3e-6});
  add("truncation to a point", TruncatedNormal{0, 1, 1.5, 1.5});
  add("truncation without spread", TruncatedNormal{2, 0, -2, 2});
}

/// Every law but dropout, at the ends of what each dtype allows.
inline std::vector<LawCase> hard_cases() {
  std::vector<LawCase> cases = {{Bits{}, DType::u32, "bits"}};
  for (const DType dtype : kFloatDTypes) add_float_cases(cases, dtype);
  for (const double p : {0.0, 0x1p-33, 0x1p-32, 0.5, 1 - 0x1p-53, 1.0}) {
    cases.push_back({Bernoulli{p}, DType::u8, cat("bernoulli ", p)});
  }
  const auto add_randint = [&](DType dtype, int64_t low, int64_t high) {
    cases.push_back({Randint{low, high}, dtype, cat("randint ", low, ' ', high, " in ", dtype)});
  };
  for (const DType dtype : {DType::i32, DType::i64}) {
    add_randint(dtype, -3, 4);
    add_randint(dtype, 5, 6);
    add_randint(dtype, INT32_MIN, int64_t{INT32_MAX} + 1);
  }
  add_randint(DType::i64, -1, int64_t{1} << 32);
  add_randint(DType::i64, INT64_MIN, INT64_MAX);
  return cases;
}

inline std::vector<uint64_t> filled(Backend backend, const LawCase& test, int64_t n,
                                    portable::Source source, int workers = 0) {
  const Buffer out(backend, test.dtype, n);
  portable::fill(out.tensor(), test.law, source, {.backend = backend, .workers = workers});
  return out.bits();
}

/// Elements [first, first + count) of a flat tensor.
inline Tensor slice(const Tensor& flat, int64_t first, int64_t count) {
  return Tensor::flat(static_cast<std::byte*>(flat.data) + first * size_of(flat.dtype), flat.dtype,
                      count, flat.device);
}

/// Names the first element that differs, where printing both arrays would bury it.
inline ::testing::AssertionResult same_bits(const std::vector<uint64_t>& got,
                                            const std::vector<uint64_t>& expected) {
  if (got.size() != expected.size()) return ::testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == expected[i]) continue;
    return ::testing::AssertionFailure()
           << cat("element ", i, " is ", to_hex(got[i], 8), ", not ", to_hex(expected[i], 8));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace rngcheck::testing
