// Written by tools/maintenance/search_extreme_seeds.cpp.
#pragma once

#include <cstdint>

namespace rngcheck::contracts {

/// Under key `seed`, word `lane` of the block for counter 0 of Philox4x32-`rounds` is `word`.
struct ExtremeSeed {
  int rounds;
  int lane;
  uint32_t word;
  uint64_t seed;
};

// clang-format off
inline constexpr ExtremeSeed kExtremeSeeds[] = {
    {10, 0, 0x00000000, 1836991927},
    {10, 0, 0x7FFFFFFF, 3391122501},
    {10, 0, 0x80000000, 8071768748},
    {10, 0, 0xFFFFFFFF, 1352247272},
    {10, 1, 0x00000000, 293046734},
    {10, 1, 0x7FFFFFFF, 14467162006},
    {10, 1, 0x80000000, 9773857093},
    {10, 1, 0xFFFFFFFF, 454088803},
    {10, 2, 0x00000000, 627779616},
    {10, 2, 0x7FFFFFFF, 3003777325},
    {10, 2, 0x80000000, 4552273489},
    {10, 2, 0xFFFFFFFF, 5354715589},
    {10, 3, 0x00000000, 1343428},
    {10, 3, 0x7FFFFFFF, 822691687},
    {10, 3, 0x80000000, 3435937029},
    {10, 3, 0xFFFFFFFF, 3471586686},
    {7, 0, 0x00000000, 6400126505},
    {7, 0, 0x7FFFFFFF, 654172226},
    {7, 0, 0x80000000, 850533687},
    {7, 0, 0xFFFFFFFF, 991878788},
    {7, 1, 0x00000000, 7327013714},
    {7, 1, 0x7FFFFFFF, 1540866458},
    {7, 1, 0x80000000, 5011742708},
    {7, 1, 0xFFFFFFFF, 2677638110},
    {7, 2, 0x00000000, 8630743752},
    {7, 2, 0x7FFFFFFF, 1915207724},
    {7, 2, 0x80000000, 2538195389},
    {7, 2, 0xFFFFFFFF, 6601659402},
    {7, 3, 0x00000000, 1411659918},
    {7, 3, 0x7FFFFFFF, 1748672942},
    {7, 3, 0x80000000, 2581906568},
    {7, 3, 0xFFFFFFFF, 6442199348},
};
// clang-format on

}  // namespace rngcheck::contracts
