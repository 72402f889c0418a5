// Constants are all that the reference and the tuned back ends have in common.
#pragma once

#include <array>
#include <cstdint>

namespace rngcheck::detail {

inline constexpr uint32_t kPhiloxMultiplier0 = 0xD2511F53;
inline constexpr uint32_t kPhiloxMultiplier1 = 0xCD9E8D57;
inline constexpr uint32_t kPhiloxKeyStep0 = 0x9E3779B9;
inline constexpr uint32_t kPhiloxKeyStep1 = 0xBB67AE85;
inline constexpr int kPhiloxRounds = 10;

inline constexpr uint32_t kThreefryParity = 0x1BD11BDA;
inline constexpr std::array<int, 8> kThreefryRotations = {13, 15, 26, 6, 17, 29, 16, 24};
inline constexpr int kThreefryRounds = 20;

inline constexpr uint32_t kMinstdMultiplier = 48271;
inline constexpr uint32_t kMinstdModulus = 0x7FFFFFFF;

}  // namespace rngcheck::detail
