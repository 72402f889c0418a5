#include "contracts/checks/unwritten.hpp"
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

constexpr const char* kCause =
    "part of the output is left unwritten, and holds stale memory: an empty array is filled by a "
    "loop with no tail, or by a capped grid";

/// A buffer that is used again holds the values of the call before, which was a longer one.
std::optional<Failure> find_leftovers(Target target, const Trial& trial) {
  constexpr int kCalls = 4;
  Trial longer = resized(target.subject, trial, (trial.size() / 1024 + 1) * 1024);
  longer.shape = nearest_taken_shape(target, longer.shape);
  Rig earlier(target, longer);
  Rig rig(target, trial);
  std::vector<std::vector<Array>> before;
  std::vector<std::vector<Array>> after;
  for (int call = 0; call < kCalls; ++call) {
    earlier.run(*earlier.start(mix(trial.seed + call)));
    before.push_back(earlier.outputs());
    rig.run(*rig.start());
    after.push_back(rig.outputs());
  }
  for (size_t output = 0; output < after.front().size(); ++output) {
    const Array& first = after.front()[output];
    // Narrow values would match by chance.
    if (size_of(first.dtype()) < 4) continue;
    for (int64_t i = 0; i < std::min(first.size(), before.front()[output].size()); ++i) {
      std::array<uint64_t, kCalls> kept{};
      int calls = 0;
      for (; calls < kCalls; ++calls) {
        const uint64_t bits = kept.at(calls) = after[calls][output].bits(i);
        if (bits != before[calls][output].bits(i) || std::count(&kept[0], &kept[calls], bits) > 0)
          break;
      }
      if (calls == kCalls)
        return Failure{cat(first.element_name(i), " keeps its value from the call before"), kCause,
                       i};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Failure> find_unwritten(const Array& first, const Array& second) {
  if (first.bytes == second.bytes) return std::nullopt;
  const DType dtype = first.dtype();
  std::optional<int64_t> index;
  int64_t count = 0;
  for (int64_t i = first.size() - 1; i >= 0; --i) {
    if (first.bits(i) != repeated(kPoisons[0], dtype) ||
        second.bits(i) != repeated(kPoisons[1], dtype))
      continue;
    index = i;
    ++count;
  }
  if (!index) return std::nullopt;
  return Failure{
      cat(count, " of ", first.size(), " elements are never written: ", first.element_name(*index),
          " stays ", describe(dtype, first.bits(*index)), ", and under another poison ",
          describe(dtype, second.bits(*index))),
      "a loop over whole vectors or blocks with no tail, or a capped grid with no stride loop",
      index};
}

std::optional<Failure> find_unwritten(const KeptOutputs& first, const KeptOutputs& second) {
  for (size_t i = 0; i < first.size(); ++i) {
    if (have_same_bits(first[i].view(), second[i].view())) continue;
    if (auto failure = find_unwritten(fetch(first[i].view()), fetch(second[i].view())))
      return failure;
  }
  return std::nullopt;
}

std::optional<Failure> find_stale_memory(Target target, const Trial& trial) {
  Rig rig(target, trial);
  std::array<KeptOutputs, 2> outputs;
  for (size_t round = 0; round < kPoisons.size(); ++round) {
    rig.run(*rig.start(), kPoisons.at(round));
    outputs.at(round) = rig.keep();
  }
  auto failure = find_unwritten(outputs[0], outputs[1]);
  if (failure) failure->cause = kCause;
  return failure;
}

std::optional<std::string> stale_memory_cause(Target target, const Trial& trial) {
  auto failure = find_stale_memory(target, trial);
  if (!failure) failure = find_leftovers(target, trial);
  return failure ? std::optional(cat(failure->cause, " (", failure->seen, ')')) : std::nullopt;
}

}  // namespace rngcheck::contracts
