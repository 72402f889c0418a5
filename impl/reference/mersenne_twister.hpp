// The standard's Mersenne Twisters (Matsumoto and Nishimura), with the state in the open.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>

namespace rngcheck::reference {

/// Gives the words of `Standard`, from which it takes only the constants.
template <class Standard, class WordType>
class MersenneTwister {
 public:
  using Word = WordType;
  static constexpr size_t kWords = Standard::state_size;
  using Words = std::array<Word, kWords>;

  explicit MersenneTwister(Word seed) {
    words_[0] = seed;
    for (size_t i = 1; i < kWords; ++i) {
      const Word last = words_[i - 1];
      words_[i] = Standard::initialization_multiplier * (last ^ last >> (8 * sizeof(Word) - 2)) + i;
    }
  }

  /// `used` of `words` have been given out; all of them in an engine that was just seeded.
  MersenneTwister(const Words& words, size_t used) : words_(words), used_(used) {}

  Word operator()() {
    ++used_;
    catch_up();
    Word word = words_[used_ - 1];
    word ^= word >> Standard::tempering_u & Standard::tempering_d;
    word ^= word << Standard::tempering_s & Standard::tempering_b;
    word ^= word << Standard::tempering_t & Standard::tempering_c;
    return word ^ word >> Standard::tempering_l;
  }

  /// Takes no time until the next use, so that skipping the end of a long call is free.
  void discard(uint64_t count) {
    if (count > UINT64_MAX / 2 - used_) catch_up();
    used_ += count;
  }

  struct View {
    const Words& words;
    size_t used;
  };

  /// The state with every discarded word accounted for: `used` is at most kWords.
  View view() {
    catch_up();
    return {words_, used_};
  }

  /// Whether the stream would be zeros for ever. No seed leads to such a state.
  static bool is_stuck(const Words& words) {
    return (words[0] & ~kLowMask) == 0 &&
           std::all_of(words.begin() + 1, words.end(), [](Word word) { return word == 0; });
  }

 private:
  static constexpr Word kLowMask = (Word{1} << Standard::mask_bits) - 1;
  static constexpr size_t kShift = Standard::shift_size;

  static Word mix(Word oldest, Word second, Word middle) {
    const Word joined = (oldest & ~kLowMask) | (second & kLowMask);
    return middle ^ joined >> 1 ^ (joined & 1) * static_cast<Word>(Standard::xor_mask);
  }

  void catch_up() {
    for (; used_ > kWords; used_ -= kWords) twist();
  }

  // Split where the indices wrap, so that the compiler can vectorise.
  void twist() {
    Words& x = words_;
    for (size_t i = 0; i < kWords - kShift; ++i) x[i] = mix(x[i], x[i + 1], x[i + kShift]);
    for (size_t i = kWords - kShift; i < kWords - 1; ++i) {
      x[i] = mix(x[i], x[i + 1], x[i + kShift - kWords]);
    }
    x[kWords - 1] = mix(x[kWords - 1], x[0], x[kShift - 1]);
  }

  Words words_;
  uint64_t used_ = kWords;
};

using Twister32 = MersenneTwister<std::mt19937, uint32_t>;
using Twister64 = MersenneTwister<std::mt19937_64, uint64_t>;

}  // namespace rngcheck::reference
