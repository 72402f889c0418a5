#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "impl/base/engine_constants.hpp"

namespace rngcheck::reference {

/// Threefry2x32-20 (Salmon, Moraes, Dror and Shaw, SC11).
inline std::array<uint32_t, 2> threefry2x32(std::array<uint32_t, 2> counter,
                                            std::array<uint32_t, 2> key) {
  const std::array<uint32_t, 3> keys = {key[0], key[1], key[0] ^ key[1] ^ detail::kThreefryParity};
  const auto inject = [&](uint32_t injection) {
    counter[0] += keys[injection % 3];
    counter[1] += keys[(injection + 1) % 3] + injection;
  };
  for (int round = 0; round < detail::kThreefryRounds; ++round) {
    if (round % 4 == 0) inject(round / 4);
    counter[0] += counter[1];
    counter[1] = std::rotl(counter[1], detail::kThreefryRotations[round % 8]) ^ counter[0];
  }
  inject(detail::kThreefryRounds / 4);
  return counter;
}

}  // namespace rngcheck::reference
