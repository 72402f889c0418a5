// The constants of `portable`'s permutation and categorical. docs/portable.md has the rules.
#pragma once

#include <array>
#include <cstdint>

namespace rngcheck::detail {

/// Up to this length a permutation is made by swaps. A Feistel network with halves of under 32
/// values is biased, unless it has very many rounds.
inline constexpr int64_t kMostSwapped = 1024;
inline constexpr int kFeistelRounds = 16;

/// So many classes share a scale.
inline constexpr int64_t kClassesPerGroup = 1024;
/// A class's level is below 4, and is counted in units of 2 to the minus this.
inline constexpr int kLevelBits = 42;

/// A logit this far below the top has no ticket, and nor has its group.
inline constexpr float kLeastExponent = -64;
inline constexpr float kLog2OfE = 0x1.715476p+0F;
/// Together, ln 2.
inline constexpr float kLn2Head = 0x1.62e43p-1F;
inline constexpr float kLn2Tail = -0x1.05c61p-29F;
/// Taylor's series of exp, lowest power first.
inline constexpr std::array<float, 8> kExpSeries = {1,        1,         1.F / 2,   1.F / 6,
                                                    1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040};

}  // namespace rngcheck::detail
