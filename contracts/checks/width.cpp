#include <unistd.h>

#include <algorithm>
#include <bit>

#include "contracts/checks/requirements.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/planning/seeking.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/sign_test.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

/// The two outputs that an offset wrapping or stalling at `edge` would make alike.
Pairing pairing_at(Context& context, const Trial& trial, uint64_t edge, uint64_t granule) {
  const Kind kind = trial.experiment.kind;
  Trial far = trial;
  far.offset += edge;
  if (kind == Kind::stalls) {
    Pairing pairing = calls_in_a_row(context.target, far, far.shape);
    pairing.x_name = cat("the call at offset ", far.offset);
    return pairing;
  }
  if (kind == Kind::stalls_within) {
    Pairing pairing = one_call(context.target, far);
    pairing.x_name = pairing.y_name = cat("the call at offset ", far.offset);
    return pairing;
  }
  if (kind == Kind::straddles) {
    far.offset -= std::min(edge, context.subject().advance(trial) / 2 / granule * granule);
  }
  return separate_calls(context.target, trial, far);
}

struct Edge {
  uint64_t granule;
  /// The least offset that calls can reach and that is a multiple of the trial's power of two.
  uint64_t offset;
};

Edge edge_of(Context& context, const Trial& trial) {
  const uint64_t granule = offset_granule(context.target, trial.setting);
  if (granule == 0) throw NotCovered("no call advances its offset");
  const uint64_t odd_part = granule >> std::countr_zero(granule);
  const uint64_t bits = std::clamp<uint64_t>(trial.experiment.amount, 31, 62);
  if (std::bit_width(odd_part) + bits > 63) throw NotCovered("its offsets cannot reach that edge");
  return {granule, std::max(granule, odd_part << bits)};
}

std::optional<Failure> check_offsets(Context& context, const Trial& trial) {
  const Edge edge = edge_of(context, trial);
  auto failure =
      check_pairing(context, trial, pairing_at(context, trial, edge.offset, edge.granule),
                    "the offset or a counter passes through 32 bits or a float, or loses a carry");
  if (!failure) return std::nullopt;
  const uint64_t nearby = (64 * context.subject().advance(trial) / edge.granule + 1) * edge.granule;
  Context lenient = context;
  lenient.alpha = 1e-3;
  if (check_pairing(lenient, trial, pairing_at(context, trial, nearby, edge.granule), "")) {
    throw NotCovered("the same happens at small offsets; see disjoint and independent");
  }
  return failure;
}

void require_room(const Context& context, const Trial& trial) {
  const Signature signature = context.subject().signature(trial);
  const auto bytes_of = [](const std::vector<Operand>& operands) {
    double bytes = 0;
    for (const Operand& operand : operands) {
      bytes += static_cast<double>(element_count(operand.shape)) * size_of(operand.dtype);
    }
    return bytes;
  };
  const double inputs = bytes_of(signature.inputs);
  const double tensors = inputs + bytes_of(signature.outputs);
  const bool on_gpu = context.target.backend == Backend::cuda;
  const double host =
      static_cast<double>(sysconf(_SC_AVPHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (inputs + (on_gpu ? 0 : tensors) > 0.8 * host ||
      (on_gpu && tensors > 0.9 * static_cast<double>(cuda::free_memory(0)))) {
    throw NotCovered("there is too little memory for that size");
  }
}

/// A call too long to read whole: a stretch at the start, at each power of two and at the end.
std::optional<Failure> check_counts(Context& context, const Trial& trial) {
  constexpr int64_t kPiece = 512;
  constexpr int64_t kPieces = 128;
  constexpr int64_t kStretch = kPiece * kPieces;
  require_room(context, trial);
  Rig rig(context.target, trial);
  const GuardedBuffer& buffer = *rig.output_buffers()[trial.output];
  const int64_t size = buffer.tensor().size();
  std::vector<int64_t> starts = {0};
  for (int64_t start = int64_t{1} << 29; start + kStretch <= size; start *= 2)
    starts.push_back(start);
  if (starts.size() == 1) throw NotCovered("its shapes do not get that large");
  starts.push_back(size - kStretch);

  const auto stretches = [&](uint64_t seed, uint8_t poison) {
    rig.run(*rig.start(seed), poison);
    std::vector<Array> read;
    read.reserve(starts.size());
    for (const int64_t start : starts) read.push_back(buffer.read({start, kStretch}));
    return read;
  };
  const std::vector<Array> own = stretches(trial.seed, 0xA5);
  const std::vector<Array> other = stretches(~trial.seed, 0x5A);
  const char* const cause = "an element count or index passes through 32 bits";
  const DType dtype = buffer.tensor().dtype;
  for (size_t i = 0; i < starts.size(); ++i) {
    for (int64_t j = 0; j < kStretch; ++j) {
      if (own[i].bits(j) == repeated(0xA5, dtype) && other[i].bits(j) == repeated(0x5A, dtype) &&
          own[i].bits(kStretch - 1) == own[i].bits(j) &&
          other[i].bits(kStretch - 1) == other[i].bits(j)) {
        return Failure{cat("element ", starts[i] + j, " is never written: it stays ",
                           describe(dtype, own[i].bits(j))),
                       cause, starts[i] + j};
      }
    }
    int64_t piece = 0;
    const double alpha = context.alpha / static_cast<double>(starts.size());
    const SignTest test = sign_test(alpha, [&] {
      if (i == 0 || piece == kPieces) return 0;
      const int64_t first = kPiece * piece++;
      const Bytes opening = own[0].slice(first, kPiece).bytes;
      return int{opening == own[i].slice(first, kPiece).bytes} -
             int{opening == other[i].slice(first, kPiece).bytes};
    });
    if (test.p_value <= alpha) {
      return Failure{
          cat("the elements from ", starts[i], " on repeat those from 0: both start with ",
              describe(dtype, own[0].bits(0))),
          cause, starts[i]};
    }
  }
  return std::nullopt;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::counts) return check_counts(context, trial);
  if (!context.info().has_offset) throw NotCovered("its state has no offset");
  return check_offsets(context, trial);
}

void elaborate(Context& context, const Trial& trial, Failure& failure) {
  if (trial.experiment.kind == Kind::counts) return;
  const Edge edge = edge_of(context, trial);
  failure.picture =
      correlation_picture(pairing_at(context, trial, edge.offset, edge.granule), trial.seed);
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  const int output = context.info().observed.front().output;
  const auto add = [&](int64_t n, Kind kind, uint64_t bits) {
    trials.push_back(planner.plain(n, output));
    trials.back().experiment = {kind, bits};
  };
  const bool thorough = context.effort == Effort::thorough;
  const std::optional<std::string> obstacle = seek_obstacle(context, context.target);
  if (obstacle && !thorough) throw NotCovered(*obstacle);
  if (obstacle) {
    context.notes.insert(cat("no far offsets: ", *obstacle));
  } else {
    const int64_t base = planner.informative_size(output);
    // 2^34 words are 2^32 blocks of Philox.
    for (uint64_t bits = 31; bits <= (thorough ? 36 : 34); ++bits) {
      for (Kind kind : {Kind::wraps, Kind::straddles, Kind::stalls, Kind::stalls_within})
        add(base, kind, bits);
      add(base + 3, Kind::wraps, bits);
      add(20, Kind::stalls, bits);
    }
    // Long calls may have a code path of their own. Whatever wraps sooner wraps at 2^34 too.
    if (context.effort != Effort::quick) {
      for (const int64_t n : {32 * base, int64_t{1} << 20}) add(n, Kind::wraps, 34);
    }
    context.notes.insert(cat("offsets from 2^31 to 2^", thorough ? 36 : 34));
  }
  if (thorough) {
    for (const int bits : {31, 32}) add((int64_t{1} << bits) + (1 << 20), Kind::counts, 0);
  } else {
    context.notes.insert(cat("element counts past 2^31 need ", context.spelling.of("thorough")));
  }
  drop_repeats(trials);
  return trials;
}

}  // namespace

Contract width_contract() {
  return {.name = "width",
          .holds_when = "nothing wraps at 2^31 or 2^32: offsets, element counts",
          .scope = Scope::sampled_backend,
          .experiments = {Kind::wraps, Kind::straddles, Kind::stalls, Kind::stalls_within,
                          Kind::counts},
          .require = require_random,
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .has_huge_calls = true};
}

}  // namespace rngcheck::contracts
