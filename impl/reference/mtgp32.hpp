#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "impl/base/curand_constants.hpp"
#include "impl/base/mtgp32_parameters.hpp"

namespace rngcheck::reference {

/// One stream of MTGP32-11213 (Saito and Matsumoto, "Variants of Mersenne Twister Suitable for
/// Graphic Processors", 2013).
class Mtgp32 {
 public:
  Mtgp32(const detail::Mtgp32Parameters& parameters, uint32_t seed)
      : parameters_(parameters),
        recursion_(table_of(parameters.recursion)),
        tempering_(table_of(parameters.tempering)) {
    const uint32_t hidden = recursion_[4] ^ (recursion_[8] << 16);
    const uint32_t half_sum = hidden + (hidden >> 16);
    const uint32_t filler = ((half_sum + (half_sum >> 8)) & 0xFF) * 0x01010101;
    x(0) = seed;
    for (uint32_t i = 1; i < detail::kMtgp32StateWords; ++i) {
      x(i) = (i == 1 ? hidden : filler) ^
             (detail::kMtgp32SeedMultiplier * (x(i - 1) ^ (x(i - 1) >> 30)) + i);
    }
  }

  uint64_t words_given() const { return given_; }

  uint32_t next() {
    const uint64_t j = given_++;
    const uint32_t u = (x(j) & detail::kMtgp32Mask) ^ x(j + 1);
    const uint32_t y = u ^ (u << parameters_.left_shift) ^
                       (x(j + parameters_.position) >> parameters_.right_shift);
    x(j + detail::kMtgp32StateWords) = y ^ recursion_[y % 16];
    uint32_t t = x(j + parameters_.position - 1);
    t ^= t >> 16;
    t ^= t >> 8;
    return x(j + detail::kMtgp32StateWords) ^ tempering_[t % 16];
  }

 private:
  using Table = std::array<uint32_t, 16>;

  static Table table_of(const uint32_t (&rows)[4]) {
    Table table{};
    for (size_t i = 0; i < table.size(); ++i) {
      for (int bit = 0; bit < 4; ++bit) {
        if ((i >> bit) % 2 == 1) table[i] ^= rows[bit];
      }
    }
    return table;
  }

  /// Term `index` of the recurrence, of which only the latest are kept.
  uint32_t& x(uint64_t index) { return recent_[index % recent_.size()]; }

  detail::Mtgp32Parameters parameters_;
  Table recursion_;
  Table tempering_;
  std::array<uint32_t, 512> recent_{};
  uint64_t given_ = 0;
};

}  // namespace rngcheck::reference
