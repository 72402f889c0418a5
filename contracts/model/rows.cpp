#include "contracts/model/rows.hpp"

#include <algorithm>
#include <cstdint>

#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {

RowSeeds::RowSeeds(int seed_bits) : most_rows(int64_t{1} << std::max(seed_bits - 12, 0)) {
  const uint64_t mask = UINT64_MAX >> (64 - seed_bits);
  for (uint64_t attempt = 1;; ++attempt) {
    // Seeds that are d apart have their common rows d / step apart.
    const uint64_t inverse = mix(attempt) | 1;
    const auto is_far = [&](uint64_t distance) {
      const uint64_t rows = std::min(distance * inverse & mask, -(distance * inverse) & mask);
      return (distance & mask) == 0 || rows >= static_cast<uint64_t>(most_rows);
    };
    bool is_fit = is_far((uint64_t{1} << 32) + 1) && is_far((uint64_t{1} << 32) - 1);
    for (int bit = 0; bit < seed_bits; ++bit) is_fit &= is_far(uint64_t{1} << bit);
    for (uint64_t near = 1; near <= 256; ++near) is_fit &= is_far(near);
    if (!is_fit) continue;
    // Newton's iteration doubles the right bits each time, from 3.
    step = inverse;
    for (int round = 0; round < 5; ++round) step *= 2 - inverse * step;
    return;
  }
}

}  // namespace rngcheck::contracts
