#pragma once

#include <array>
#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::reference {

using Block = std::array<uint32_t, 4>;

/// Philox4x32 (Salmon, Moraes, Dror and Shaw, SC11). Word 0 is the least significant.
inline Block philox4x32(Block counter, std::array<uint32_t, 2> key,
                        int rounds = detail::kPhiloxRounds) {
  for (int round = 0; round < rounds; ++round) {
    const uint64_t first = uint64_t{detail::kPhiloxMultiplier0} * counter[0];
    const uint64_t second = uint64_t{detail::kPhiloxMultiplier1} * counter[2];
    counter = {
        static_cast<uint32_t>(second >> 32) ^ counter[1] ^ key[0], static_cast<uint32_t>(second),
        static_cast<uint32_t>(first >> 32) ^ counter[3] ^ key[1], static_cast<uint32_t>(first)};
    key[0] += detail::kPhiloxKeyStep0;
    key[1] += detail::kPhiloxKeyStep1;
  }
  return counter;
}

/// Block number `block` of a subsequence, as cuRAND numbers them.
inline Block philox_block(uint64_t seed, uint64_t subsequence, uint64_t block) {
  const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
  return philox4x32({low(block), low(block >> 32), low(subsequence), low(subsequence >> 32)},
                    {low(seed), low(seed >> 32)});
}

}  // namespace rngcheck::reference
