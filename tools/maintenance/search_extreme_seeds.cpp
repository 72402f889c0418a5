// Prints contracts/planning/extreme_seeds.hpp: the least seeds that put an extreme value into each
// word of Philox's first block. It takes a few minutes on one core.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <utility>

#include "impl/reference/philox.hpp"

namespace {

/// The ends of a word, read as unsigned and as signed.
constexpr std::array<uint32_t, 4> kExtremes = {0, 0xFFFFFFFF, 0x7FFFFFFF, 0x80000000};
constexpr uint32_t kBatch = 4096;

template <int kRounds>
rngcheck::reference::Block first_block(uint32_t low, uint32_t high) {
  return rngcheck::reference::philox4x32({}, {low, high}, kRounds);
}

template <int kRounds>
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#endif
bool batch_has_extreme(uint64_t first) {
  uint32_t found = 0;
  for (uint32_t i = 0; i < kBatch; ++i) {
    for (const uint32_t word :
         first_block<kRounds>(static_cast<uint32_t>(first) + i, first >> 32)) {
      found |= static_cast<uint32_t>((word + 1) << 1 <= 2);
    }
  }
  return found != 0;
}

template <int kRounds>
void search() {
  std::map<std::pair<size_t, uint32_t>, uint64_t> seeds;
  for (uint64_t first = 0; seeds.size() < 4 * kExtremes.size(); first += kBatch) {
    if (!batch_has_extreme<kRounds>(first)) continue;
    for (uint64_t seed = first; seed < first + kBatch; ++seed) {
      const auto block = first_block<kRounds>(static_cast<uint32_t>(seed), seed >> 32);
      for (size_t lane = 0; lane < block.size(); ++lane) {
        if (std::ranges::count(kExtremes, block[lane]) > 0)
          seeds.try_emplace({lane, block[lane]}, seed);
      }
    }
  }
  for (const auto& [place, seed] : seeds) {
    std::printf("    {%d, %zu, 0x%08" PRIX32 ", %" PRIu64 "},\n", kRounds, place.first,
                place.second, seed);
  }
}

}  // namespace

int main() {
  std::puts(R"(// Written by tools/maintenance/search_extreme_seeds.cpp.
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
inline constexpr ExtremeSeed kExtremeSeeds[] = {)");
  search<10>();
  search<7>();
  std::puts("};\n// clang-format on\n\n}  // namespace rngcheck::contracts");
}
