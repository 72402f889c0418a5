// A set of integers that answers in constant time, for the CPU and CUDA back ends.
//
// A small token, as in a vocabulary, has a bit of its own. Any other sets a bit that it shares by
// hash, and goes into a table with linear probing, which is read only when that bit is set.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

class TokenSet {
 public:
  /// In the table. No token there is 0, which is small.
  static constexpr uint64_t kFree = 0;

  /// The memory for `count` tokens, in 64-bit words.
  static int64_t words_for(int64_t count) {
    const int64_t slots = int64_t{1} << slot_bits_for(count);
    return slots + (kSmall + (slots << kFilterBits)) / 64;
  }

  /// The set is empty while `memory` is all zeros.
  TokenSet(uint64_t* memory, int64_t count)
      : slot_bits_(slot_bits_for(count)),
        table_(memory),
        bits_(memory + (int64_t{1} << slot_bits_)) {}

  RNGCHECK_HOST_DEVICE static bool is_small(uint64_t value) { return value < kSmall; }

  /// `set_bits(word, bits)` ORs into a word. `claim(slot, token)` fills a slot if it is free, and
  /// returns what it held before. Threads may insert at once if both are atomic.
  template <class SetBits, class Claim>
  RNGCHECK_HOST_DEVICE void insert(uint64_t token, SetBits set_bits, Claim claim) const {
    const uint64_t bit = bit_of(token);
    set_bits(bits_ + bit / 64, uint64_t{1} << bit % 64);
    if (is_small(token)) return;
    for (uint64_t slot = hash(token, slot_bits_);; slot = after(slot)) {
      const uint64_t held = claim(table_ + slot, token);
      if (held == kFree || held == token) return;
    }
  }

  /// Exact for a small value; for any other, true must be confirmed by `table_holds`.
  RNGCHECK_HOST_DEVICE bool may_hold(uint64_t value) const {
    const uint64_t bit = bit_of(value);
    return (reinterpret_cast<const unsigned char*>(bits_)[bit / 8] >> bit % 8 & 1) != 0;
  }

  RNGCHECK_HOST_DEVICE bool table_holds(uint64_t value) const {
    for (uint64_t slot = hash(value, slot_bits_); table_[slot] != kFree; slot = after(slot)) {
      if (table_[slot] == value) return true;
    }
    return false;
  }

  RNGCHECK_HOST_DEVICE bool holds(uint64_t value) const {
    return may_hold(value) && (is_small(value) || table_holds(value));
  }

 private:
  static_assert(std::endian::native == std::endian::little, "bits are set by word, read by byte");

  static constexpr int64_t kSmall = 1 << 20;
  /// There are 2^kFilterBits shared bits for each slot.
  static constexpr int kFilterBits = 2;

  /// The table stays at most half full.
  static int slot_bits_for(int64_t count) {
    return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(count, 128))) + 1;
  }

  /// Two rounds, as with one some evenly spaced tokens would crowd into a few slots.
  RNGCHECK_HOST_DEVICE static uint64_t hash(uint64_t value, int bits) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    value *= kGoldenRatio;
    return (value ^ value >> 32) * kGoldenRatio >> (64 - bits);
  }

  RNGCHECK_HOST_DEVICE uint64_t bit_of(uint64_t value) const {
    return is_small(value) ? value : kSmall + hash(value, slot_bits_ + kFilterBits);
  }

  RNGCHECK_HOST_DEVICE uint64_t after(uint64_t slot) const {
    return (slot + 1) & ((uint64_t{1} << slot_bits_) - 1);
  }

  int slot_bits_;
  uint64_t* table_;
  uint64_t* bits_;
};

}  // namespace rngcheck::detail
