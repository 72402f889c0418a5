#include "contracts/checks/huge_calls.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "contracts/checks/unwritten.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/statistics/sign_test.hpp"
#include "contracts/statistics/variety.hpp"
#include "contracts/support/memory.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int64_t kPiece = 512;
constexpr int64_t kPieces = 128;
constexpr int64_t kStretch = kPiece * kPieces;
constexpr const char* kCause = "an element count or index passes through 32 bits";

/// The elements of each operand in a call of that shape.
struct Footprint {
  struct Part {
    double elements;
    int width;
  };
  std::vector<Part> inputs;
  std::vector<Part> outputs;

  auto largest() const { return std::ranges::max_element(outputs, {}, &Part::elements); }
};

Footprint declared_footprint(const Context& context, Trial trial, const Shape& shape) {
  trial.shape = shape;
  const Signature signature = context.subject().signature(trial);
  const auto parts = [](const std::vector<Operand>& operands) {
    std::vector<Footprint::Part> all(operands.size());
    std::ranges::transform(operands, all.begin(), [](const Operand& operand) {
      return Footprint::Part{static_cast<double>(element_count(operand.shape)),
                             size_of(operand.dtype)};
    });
    return all;
  };
  return {parts(signature.inputs), parts(signature.outputs)};
}

/// A callable tells its outputs only by making them, so those of a huge call are worked out from
/// four small ones, as a polynomial in the first extent.
Footprint footprint(const Context& context, const Trial& trial, const Shape& shape) {
  if (!context.info().allocates_outputs) return declared_footprint(context, trial, shape);
  Shape small = shape;
  small.front() = context.info().widest_shapes().axis(0).fit(16);
  if (shape.size() == 1) small = nearest_taken_shape(context.target, small);
  std::array<double, 4> rows{};
  std::vector<Footprint> seen;
  for (double& extent : rows) {
    if (!context.info().widest_shapes().allows(small))
      throw DoesNotApply("its shapes do not get that large");
    extent = static_cast<double>(small.front());
    seen.push_back(declared_footprint(context, trial, small));
    small.front() *= 2;
  }
  Footprint result = seen.front();
  for (size_t output = 0; output < result.outputs.size(); ++output) {
    // Newton's divided differences.
    std::array<double, 4> terms{};
    for (size_t i = 0; i < 4; ++i) terms.at(i) = seen[i].outputs[output].elements;
    for (size_t order = 1; order < 4; ++order) {
      for (size_t i = 3; i >= order; --i)
        terms.at(i) = (terms.at(i) - terms.at(i - 1)) / (rows.at(i) - rows.at(i - order));
    }
    double elements = 0;
    for (size_t i = 4; i-- > 0;)
      elements = elements * (static_cast<double>(shape.front()) - rows.at(i)) + terms.at(i);
    result.outputs[output].elements = elements;
  }
  return result;
}

void require_room(const Context& context, const Footprint& needed) {
  const auto bytes_of = [](const std::vector<Footprint::Part>& parts) {
    double bytes = 0;
    for (const auto& [elements, width] : parts) bytes += elements * width;
    return bytes;
  };
  const double inputs = bytes_of(needed.inputs);
  // A callable makes its own copy, and perhaps that from another.
  const double tensors =
      inputs + bytes_of(needed.outputs) * (context.info().allocates_outputs ? 3 : 1);
  const bool on_gpu = context.target.backend == Backend::cuda;
  const double host = std::min(
      static_cast<double>(sysconf(_SC_AVPHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
      static_cast<double>(memory_cap()));
  if (inputs + (on_gpu ? 0 : tensors) > 0.8 * host ||
      (on_gpu &&
       tensors > 0.9 * static_cast<double>(std::min(cuda::free_memory(0),
                                                    cuda::free_memory(context.info().gpu))))) {
    throw TooLittleMemory();
  }
}

/// A callable's time may grow faster than its output, as attention's does, and nothing could stop
/// it. So it gets longer and longer calls first.
void require_time(const Context& context, const Trial& trial) {
  constexpr double kMostSeconds = 600;
  for (int64_t part = 1 << 12; context.info().allocates_outputs && part >= 16; part /= 4) {
    Trial shorter = trial;
    shorter.shape.front() =
        context.info().widest_shapes().axis(0).fit(trial.shape.front() / part / 1024 * 1024);
    const Stopwatch watch;
    takes(context.target, shorter.shape);
    if (watch.seconds() > 1 && watch.seconds() * static_cast<double>(part) > kMostSeconds)
      throw NotCovered("a call of that size would take too long");
  }
}

/// The most rows of the trial's shape whose largest output has at most `elements`.
Shape with_at_most(const Context& context, const Trial& trial, int64_t elements) {
  const Axis& axis = context.info().widest_shapes().axis(0);
  Shape shape = trial.shape;
  int64_t fitting = 1;
  int64_t too_many = std::min<int64_t>(64 * elements, (int64_t{1} << 59) / trial.size());
  while (too_many - fitting > 1) {
    const int64_t middle = (fitting + too_many) / 2;
    shape.front() = axis.fit(middle);
    const bool fits =
        footprint(context, trial, shape).largest()->elements <= static_cast<double>(elements);
    (fits ? fitting : too_many) = middle;
  }
  shape.front() = axis.fit(fitting);
  return shape;
}

std::optional<Failure> find_copy_of_start(const Context& context, std::span<const int64_t> starts,
                                          std::span<const Array> own,
                                          std::span<const Array> other) {
  const double alpha = context.alpha / static_cast<double>(starts.size());
  for (size_t i = 1; i < starts.size(); ++i) {
    int64_t piece = 0;
    const SignTest test = sign_test(alpha, [&] {
      if (piece == kPieces) return 0;
      const int64_t first = kPiece * piece++;
      const Bytes opening = own[0].slice(first, kPiece).bytes;
      return int{opening == own[i].slice(first, kPiece).bytes} -
             int{opening == other[i].slice(first, kPiece).bytes};
    });
    if (test.p_value <= alpha) {
      return Failure{
          cat("the elements from ", starts[i], " on repeat those from 0: both start with ",
              describe(own[0].dtype(), own[0].bits(0))),
          kCause, starts[i]};
    }
  }
  return std::nullopt;
}

/// Whether two seeds differ all over a stretch of an ordinary call.
bool varies_throughout(const Context& context, const Trial& trial) {
  Trial usual = resized(context.subject(), trial, nearest_taken_size(context.target, kStretch));
  const Array one = evaluate(context.target, usual).outputs.at(trial.output);
  usual.seed = ~usual.seed;
  const Array other = evaluate(context.target, usual).outputs.at(trial.output);
  const int64_t part = std::min(one.size(), kStretch) / 4;
  return one.operand.shape.size() == 1 &&
         std::ranges::all_of(std::array{int64_t{0}, one.size() - part}, [&](int64_t first) {
           return count_differing(one.slice(first, part), other.slice(first, part)) >= 200;
         });
}

}  // namespace

std::vector<Trial> huge_trials(Context& context, TrialPlanner& planner) {
  std::vector<Trial> trials;
  const Shapes& shapes = context.info().widest_shapes();
  for (const int bits : {31, 32}) {
    for (const int64_t beyond : {-1, 1 << 20}) {
      const int64_t elements = (int64_t{1} << bits) + beyond;
      Trial trial = planner.plain(nearest_taken_size(context.target, 4096));
      trial.experiment.kind = Experiment::Kind::counts;
      try {
        trial.shape = with_at_most(context, trial, elements);
        // If its first axis is bounded, the others have to grow.
        if (footprint(context, trial, trial.shape).largest()->elements <
            0.9 * static_cast<double>(elements))
          trial.shape = shapes.near(elements);
        const Footprint needed = footprint(context, trial, trial.shape);
        trial.output = static_cast<int>(needed.largest() - needed.outputs.begin());
      } catch (const NotCovered&) {
        trial.shape = shapes.near(elements);
      }
      trials.push_back(trial);
    }
  }
  return trials;
}

/// The call is too long to read whole: a stretch at the start, at each power of two and at the end.
std::optional<Failure> check_huge_call(Context& context, const Trial& trial) {
  const Footprint needed = footprint(context, trial, trial.shape);
  if (needed.outputs.at(trial.output).elements < 0x1p29 + kStretch)
    throw DoesNotApply("its shapes do not get that large");
  require_room(context, needed);
  require_time(context, trial);
  Rig rig(context.target, trial);
  const GuardedBuffer& buffer = *rig.output_buffers()[trial.output];
  const int64_t size = buffer.tensor().size();
  if (size < kStretch) throw DoesNotApply("its shapes do not get that large");
  std::vector<int64_t> starts = {0};
  for (int64_t start = int64_t{1} << 29; start + kStretch <= size; start *= 2)
    starts.push_back(start);
  starts.push_back(size - kStretch);

  const auto stretches = [&](uint64_t seed, uint8_t poison) {
    rig.run(*rig.start(seed), poison);
    std::vector<Array> read;
    read.reserve(starts.size());
    for (const int64_t start : starts) read.push_back(buffer.read({start, kStretch}));
    return read;
  };
  const std::vector<Array> own = stretches(trial.seed, kPoisons[0]);
  const std::vector<Array> other = stretches(~trial.seed, kPoisons[1]);
  // A narrow element may equal both poisons by chance, but not under one seed.
  std::vector<Array> again;
  for (size_t i = 0; i < starts.size(); ++i) {
    if (find_unwritten(own[i], other[i])) {
      if (again.empty()) again = stretches(trial.seed, kPoisons[1]);
      if (const auto unwritten = find_unwritten(own[i], again[i])) {
        const int64_t first = unwritten->index.value_or(0);
        return Failure{
            cat("element ", starts[i] + first, " of ", size, " is never written: it stays ",
                describe(own[i].dtype(), own[i].bits(first))),
            kCause, starts[i] + first};
      }
    }
    if (own[i].bytes == other[i].bytes && varies_throughout(context, trial)) {
      return Failure{cat("the ", kStretch, " elements from ", starts[i], " of ", size,
                         " are the same under two seeds, as if they were never written"),
                     kCause, starts[i]};
    }
  }
  return find_copy_of_start(context, starts, own, other);
}

}  // namespace rngcheck::contracts
