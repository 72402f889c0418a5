#pragma once

#include <cstdint>

#include "impl/reference/philox.hpp"
#include "rngcheck/generator.hpp"

namespace rngcheck::reference {

/// Consecutive words of a Philox subsequence, from the start of a block.
class Words {
 public:
  explicit Words(Position start) : at_(start) {}

  /// One word or two, the first least significant.
  uint64_t next(int bits = 32) {
    const uint64_t low = next_word();
    return bits == 32 ? low : low | next_word() << 32;
  }

  /// From two words. `bound` is under 2^96.
  __uint128_t below(__uint128_t bound) {
    const __uint128_t carry = next_word() * bound >> 32;
    return (carry + next_word() * bound) >> 32;
  }

 private:
  uint64_t next_word() {
    if (at_.offset % 4 == 0) block_ = philox_block(at_.seed, at_.subsequence, at_.offset / 4);
    return block_[at_.offset++ % 4];
  }

  Position at_;
  Block block_{};
};

}  // namespace rngcheck::reference
