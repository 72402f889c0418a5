// A step of the shift register is linear over GF(2), so a jump is a power of its matrix.
#include "impl/reference/xorwow.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "impl/base/curand_constants.hpp"

namespace rngcheck::reference {
namespace {

using Register = std::array<uint32_t, 5>;
/// Row 32 i + j is what becomes of a register with only bit j of word i set.
using Matrix = std::array<Register, 160>;

Register stepped(const Register& v) {
  const uint32_t t = v[0] ^ (v[0] >> 2);
  return {v[1], v[2], v[3], v[4], v[4] ^ (v[4] << 4) ^ t ^ (t << 1)};
}

Register times(const Register& v, const Matrix& matrix) {
  Register sum{};
  for (size_t word = 0; word < v.size(); ++word) {
    for (uint32_t bits = v[word]; bits != 0; bits &= bits - 1) {
      const Register& row = matrix[32 * word + std::countr_zero(bits)];
      sum = {sum[0] ^ row[0], sum[1] ^ row[1], sum[2] ^ row[2], sum[3] ^ row[3], sum[4] ^ row[4]};
    }
  }
  return sum;
}

/// The matrix of 2^`exponent` steps.
const Matrix& jump_matrix(int exponent) {
  static const std::vector<Matrix> all = [] {
    std::vector<Matrix> powers(detail::kXorwowSubsequenceLog2 + 64);
    for (size_t row = 0; row < powers[0].size(); ++row) {
      Register one_bit{};
      one_bit[row / 32] = 1U << row % 32;
      powers[0][row] = stepped(one_bit);
    }
    for (size_t e = 1; e < powers.size(); ++e) {
      for (size_t row = 0; row < powers[e].size(); ++row) {
        powers[e][row] = times(powers[e - 1][row], powers[e - 1]);
      }
    }
    return powers;
  }();
  return all[exponent];
}

/// After `count` times 2^`exponent` steps.
Register jumped(Register v, uint64_t count, int exponent) {
  for (; count != 0; count /= 2, ++exponent) {
    if (count % 2 == 1) v = times(v, jump_matrix(exponent));
  }
  return v;
}

}  // namespace

Xorwow::Xorwow(uint64_t seed, uint64_t subsequence, uint64_t offset) {
  const auto scrambled = [seed](int half) {
    return detail::kXorwowSeedMultiplier[half] *
           (static_cast<uint32_t>(seed >> 32 * half) ^ detail::kXorwowSeedMask[half]);
  };
  const uint32_t a = scrambled(0);
  const uint32_t b = scrambled(1);
  const auto& start = detail::kXorwowStart;
  const Register seeded = {start[0] + a, start[1] ^ a, start[2] + b, start[3] ^ b, start[4] + a};
  register_ = jumped(jumped(seeded, subsequence, detail::kXorwowSubsequenceLog2), offset, 0);
  counter_ = detail::kXorwowCounterStart + a + b +
             detail::kXorwowCounterStep * static_cast<uint32_t>(offset);
}

uint32_t Xorwow::next() {
  register_ = stepped(register_);
  counter_ += detail::kXorwowCounterStep;
  return register_[4] + counter_;
}

Xorwow Xorwow::in_next_subsequence() const {
  Xorwow other = *this;
  other.register_ = jumped(register_, 1, detail::kXorwowSubsequenceLog2);
  return other;
}

}  // namespace rngcheck::reference
