// The engines behind cuRAND's host API, and how it deals their words out.
#pragma once

#include <cstdint>

namespace rngcheck::detail {

inline constexpr int kCurandPhiloxSubsequences = 65536;

inline constexpr int kCurandXorwowSubsequences = 4096;
/// Subsequences are 2^67 steps apart.
inline constexpr int kXorwowSubsequenceLog2 = 67;
inline constexpr uint32_t kXorwowCounterStep = 362437;
/// Marsaglia's starting values, which the seed disturbs.
inline constexpr uint32_t kXorwowStart[5] = {123456789, 362436069, 521288629, 88675123, 5783321};
inline constexpr uint32_t kXorwowCounterStart = 6615241;
/// For the low half of the seed, then the high.
inline constexpr uint32_t kXorwowSeedMask[2] = {0xAAD26B49, 0xF7DCEFDD};
inline constexpr uint32_t kXorwowSeedMultiplier[2] = {1099087573, 2591861531};

inline constexpr int kCurandMtgp32Streams = 192;
/// The words that a stream gives before it is the next one's turn.
inline constexpr int kCurandMtgp32Turn = 256;
inline constexpr int kMtgp32StateWords = 351;
inline constexpr uint32_t kMtgp32Mask = 0xFFF80000;
inline constexpr uint32_t kMtgp32SeedMultiplier = 1812433253;

}  // namespace rngcheck::detail
