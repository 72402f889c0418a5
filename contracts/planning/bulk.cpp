#include "contracts/planning/bulk.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "contracts/calling/batch.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/device/memory.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

struct Pace {
  Shape shape;
  double values = 0;
  double bytes = 0;
  double seconds = INFINITY;
};

/// In a batch if it can be, as the bulk's will: on a shared GPU a wait takes longer than a call.
double seconds_a_call(Rig& rig) {
  constexpr double kLongestBatch = 0.004;
  const std::array rigs = {&rig};
  const int64_t calls =
      std::min<int64_t>(Batch::capacity(rigs), std::llround(kLongestBatch / rig.fastest_call()));
  const auto call = [&] { rig.run(*rig.start()); };
  if (calls < 2) {
    const Stopwatch watch;
    call();
    return watch.seconds();
  }
  Batch batch(rigs, calls);
  const Stopwatch watch;
  const bool is_kept = batch.fill({}, [&] {
    for (int64_t i = 0; i < calls; ++i) call();
  });
  return is_kept ? watch.seconds() / static_cast<double>(calls) : INFINITY;
}

/// Nothing if the output does not stay on the GPU.
std::optional<Pace> measure(const Target& target, const Trial& trial) {
  constexpr double kSlow = 0.01;
  Rig rig(target, trial);
  const GuardedBuffer& output = *rig.output_buffers().at(trial.output);
  if (!output.is_judged_on_gpu()) return std::nullopt;
  Pace pace{trial.shape, static_cast<double>(output.tensor().size())};
  for (const auto* buffers : {&rig.input_buffers(), &rig.output_buffers()}) {
    for (const auto& buffer : *buffers)
      pace.bytes += static_cast<double>(buffer->tensor().size() * size_of(buffer->tensor().dtype));
  }
  // The least of a few, since a first call and a shared GPU only ever add time.
  for (int round = 0; round < 2 || (round < 6 && pace.seconds < kSlow); ++round)
    pace.seconds = std::min(pace.seconds, seconds_a_call(rig));
  return pace;
}

}  // namespace

std::optional<Trial> plan_bulk(const Context& context, Trial usual, int least_bits, int most_bits) {
  // A call that is over so soon cannot have used much memory, so a longer one is safe to try.
  constexpr double kBrief = 5e-4;
  // Judging an output takes up to half as long as making it.
  constexpr double kOverhead = 1.5;
  if (!context.target.handling.judges_on_gpu || context.effort == Effort::quick) return {};
  usual.experiment = {Experiment::Kind::bulk, 1};
  std::optional<Pace> best;
  for (int64_t n = 1 << 20; n <= 1 << 24; n *= 4) {
    std::optional<Pace> pace;
    try {
      usual.shape = context.info().shapes.near(n);
      if (!best) usual.shape = nearest_taken_shape(context.target, usual.shape);
      if (!best || best->shape != usual.shape) pace = measure(context.target, usual);
    } catch (const NotCovered&) {
      break;
    }
    if (pace && (!best || pace->values > best->values)) best = pace;
    if (!best || best->seconds > kBrief || 8 * best->bytes > static_cast<double>(device::room()))
      break;
  }
  if (!best) return {};

  const double scale = context.effort == Effort::thorough ? 16 : 1;
  const double seconds = std::min(scale, context.target.deadline.seconds_left() / 4);
  const double wanted = std::ceil(std::ldexp(scale, most_bits) / best->values);
  const double affordable = std::max(seconds / kOverhead / best->seconds, 1.0);
  // A power of two, so that the plan seldom changes with the timing.
  const uint64_t calls = affordable >= wanted ? static_cast<uint64_t>(wanted)
                                              : std::bit_floor(static_cast<uint64_t>(affordable));
  if (static_cast<double>(calls) * best->values < std::ldexp(1, least_bits)) return {};
  usual.shape = best->shape;
  usual.experiment.amount = calls;
  return usual;
}

}  // namespace rngcheck::contracts
