// Philox4x32-10 for one Highway target. It is included once for each, hence the toggling guard.
#if defined(RNGCHECK_PHILOX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RNGCHECK_PHILOX_INL
#undef RNGCHECK_PHILOX_INL
#else
#define RNGCHECK_PHILOX_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "impl/base/engine_constants.hpp"
#include "impl/cpu/philox_lanes-inl.hpp"
#include "rngcheck/generator.hpp"

HWY_BEFORE_NAMESPACE();
namespace rngcheck::cpu::HWY_NAMESPACE {

/// Writes `count` values as if the counter's low word never carried, which makes parts of the first
/// rounds the same for all of them.
template <class Value>
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86
// Otherwise GCC finishes one vector's rounds before it starts the next one's.
__attribute__((optimize("schedule-insns", "sched-pressure")))
#endif
HWY_NOINLINE void generate_without_carry(Position start, size_t count, Value* out) {
  constexpr size_t kVectorWords = kWordsPerBlock * PhiloxLanes::kBlocks;
  constexpr size_t kStepWords = PhiloxLanes::kInFlight * kVectorWords;
  const PhiloxLanes::Tag tag;
  const uint64_t first = start.offset / kWordsPerBlock;
  PhiloxLanes::Vector keys[detail::kPhiloxRounds][2];
  for (uint64_t round = 0; round < detail::kPhiloxRounds; ++round) {
    keys[round][0] = PhiloxLanes::key(start.seed + round * detail::kPhiloxKeyStep0);
    keys[round][1] = PhiloxLanes::key((start.seed >> 32) + round * detail::kPhiloxKeyStep1);
  }
  auto counter = hn::Add(hn::Set(tag, first), PhiloxLanes::lane_blocks());
  HWY_ALIGN Value partial_step[kStepWords];
  for (size_t done = 0; done < count; done += kStepWords) {
    PhiloxLanes vectors[PhiloxLanes::kInFlight];
    for (PhiloxLanes& lanes : vectors) {
      lanes.start(counter, first >> 32, start.subsequence);
      counter = hn::Add(counter, hn::Set(tag, PhiloxLanes::kBlocks));
    }
#pragma GCC unroll 10
    for (size_t round = 0; round < detail::kPhiloxRounds; ++round) {
#pragma GCC unroll 6
      for (PhiloxLanes& lanes : vectors) lanes.round(round, keys[round][0], keys[round][1]);
    }
    Value* to = count - done < kStepWords ? partial_step : out + done;
    for (const PhiloxLanes& lanes : vectors) {
      lanes.store(to);
      to += kVectorWords;
    }
  }
  const size_t rest = count % kStepWords;
  if (rest > 0) std::memcpy(out + count - rest, partial_step, rest * sizeof(Value));
}

template <class Value>
void generate(Position start, size_t count, Value* out) {
  constexpr uint64_t kWordsPerCarry = kWordsPerBlock << 32;
  while (count > 0) {
    const size_t part = HWY_MIN(count, kWordsPerCarry - start.offset % kWordsPerCarry);
    generate_without_carry(start, part, out);
    start.offset += part;
    out += part;
    count -= part;
  }
}

inline void generate_words(Position start, size_t count, uint32_t* words) {
  generate(start, count, words);
}

inline void generate_units(Position start, size_t count, float* units) {
  generate(start, count, units);
}

}  // namespace rngcheck::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
