#include "contracts/golden/libm.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace rngcheck::contracts {

bool has_recorded_log() {
  constexpr uint64_t kRecordedSum = 0xcd30a670d15f35cd;
  constexpr uint64_t kPoints = 1 << 16;
  uint64_t sum = 0;
  for (uint64_t i = 1; i < kPoints; ++i)
    sum += std::bit_cast<uint64_t>(std::log(static_cast<double>(i) / kPoints)) * (2 * i + 1);
  return sum == kRecordedSum;
}

}  // namespace rngcheck::contracts
