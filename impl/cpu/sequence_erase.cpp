// Work is split by values, not by sequences, so that uneven sequences cost nothing.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "impl/base/sequence_erase_backends.hpp"
#include "impl/cpu/parallel_chunks.hpp"
#include "impl/shared/integer_list.hpp"
#include "impl/shared/token_set.hpp"

namespace rngcheck::cpu {
namespace {

using detail::IntegerList;
using detail::TokenSet;

/// Values are taken in groups, with a mask that has a bit for each survivor.
constexpr int64_t kGroup = 64;
constexpr int64_t kChunk = 1 << 14;

void insert_all(const TokenSet& set, const IntegerList& tokens) {
  const auto set_bits = [](uint64_t* word, uint64_t bits) { *word |= bits; };
  const auto claim = [](uint64_t* slot, uint64_t token) {
    const uint64_t held = *slot;
    if (held == TokenSet::kFree) *slot = token;
    return held;
  };
  for (int64_t i = 0; i < tokens.size; ++i) set.insert(tokens[i], set_bits, claim);
}

std::vector<uint64_t> survivor_masks(const IntegerList& values, const IntegerList& tokens,
                                     int workers) {
  std::vector<uint64_t> memory(TokenSet::words_for(tokens.size));
  const TokenSet erased(memory.data(), tokens.size);
  insert_all(erased, tokens);
  // The position after the last value has a group too.
  std::vector<uint64_t> masks(values.size / kGroup + 1);
  for_each_chunk(values.size, kChunk, workers, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kGroup) {
      uint64_t mask = 0;
      for (int64_t i = std::min(end, first + kGroup) - 1; i >= first; --i) {
        mask = mask << 1 | uint64_t{!erased.holds(values[i])};
      }
      masks[first / kGroup] = mask;
    }
  });
  return masks;
}

}  // namespace

void erase_tokens(const EraseOperands& operands, int workers) {
  const IntegerList values(operands.values);
  const std::vector<uint64_t> masks = survivor_masks(values, IntegerList(operands.tokens), workers);
  std::vector<int64_t> before(masks.size());
  std::transform_exclusive_scan(masks.begin(), masks.end(), before.begin(), int64_t{0}, std::plus{},
                                std::popcount<uint64_t>);

  const IntegerList out(operands.out);
  for_each_chunk(std::ssize(masks), kChunk / kGroup, workers, [&](int64_t begin, int64_t end) {
    int64_t written = before[begin];
    for (int64_t group = begin; group < end; ++group) {
      for (uint64_t left = masks[group]; left != 0; left &= left - 1) {
        out.set(written++, values[group * kGroup + std::countr_zero(left)]);
      }
    }
  });

  const IntegerList offsets(operands.lod.back());
  const IntegerList out_offsets(operands.out_offsets);
  for_each_chunk(offsets.size, kChunk, workers, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t group = offsets[i] / kGroup;
      const uint64_t earlier = (uint64_t{1} << offsets[i] % kGroup) - 1;
      out_offsets.set(i, before[group] + std::popcount(masks[group] & earlier));
    }
  });
}

}  // namespace rngcheck::cpu
