#include <algorithm>
#include <array>
#include <barrier>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/planning/taken_sizes.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/statistics/variety.hpp"
#include "contracts/support/mix.hpp"
#include "contracts/support/sha256.hpp"
#include "contracts/support/wall_clock.hpp"

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

/// Those that programs take to mean "no seed": 0, and -1 in 32 and in 64 bits.
constexpr std::array<uint64_t, 3> kNoSeeds = {0, UINT32_MAX, UINT64_MAX};

std::string no_seed_cause(uint64_t seed) {
  return cat("seed ", seed, " is taken for \"no seed\", and the clock or entropy is used instead");
}

std::optional<Difference> run_against(const KeptOutputs& first, Rig& rig, uint8_t dirt = 0) {
  rig.run(*rig.start(), dirt);
  return rig.difference_from(first);
}

/// Calls of odd sizes are the ones that leave half a pair or part of a block behind.
void run_other_call(Context& context, const Trial& trial, int64_t n) {
  try {
    Trial other = resized(context.subject(), trial, nearest_taken_size(context.target, n));
    other.seed = mix(trial.seed + n);
    Rig rig(context.target, other);
    rig.run(*rig.start());
  } catch (const NotCovered&) {
    context.notes.insert("some calls in between were declined");
  }
}

std::optional<Failure> check_repeats(Context& context, const Trial& trial) {
  const char* const hidden_state =
      "state kept between calls (a static counter, a cached value), or a race within the call";
  Rig rig(context.target, trial);
  const KeptOutputs first = rig.outputs_under();
  if (const auto difference = run_against(first, rig)) {
    return failure_from(*difference, "run again from the same state", hidden_state);
  }
  for (const int64_t n : {1, 6, 1027}) {
    run_other_call(context, trial, n);
    if (const auto difference = run_against(first, rig)) {
      return failure_from(*difference, cat("run again after a call of ", n, " elements"),
                          hidden_state);
    }
  }
  if (const auto difference = run_against(first, rig, 0x5A)) {
    return failure_from(*difference, "run again into a dirty buffer",
                        "the kernel reads its output, or leaves part of it unwritten");
  }
  Rig other(context.target, trial);
  if (const auto difference = run_against(first, other)) {
    return failure_from(*difference, "run again into another buffer",
                        "the output's address reaches the values");
  }
  return std::nullopt;
}

std::optional<Failure> check_other_process(Context& context, const Trial& trial) {
  if (!context.elsewhere) throw DoesNotApply("it cannot be loaded in another process");
  const Outcome here = evaluate(context.target, trial);
  const Outcome there = context.elsewhere(context.target, trial, std::nullopt);
  const auto difference = first_difference(here.outputs, there.outputs);
  if (!difference) return std::nullopt;
  return failure_from(*difference, "run in another process",
                      "the time, a process id, an address or an earlier call reaches the values");
}

std::optional<Failure> check_threads(Context& context, const Trial& trial) {
  constexpr int kThreads = 4;
  if (!context.info().thread_safe) throw DoesNotApply("it cannot be called from several threads");
  // Each thread has a seed of its own, or a race would swap in equal values.
  std::vector<Rig> rigs;
  std::vector<KeptOutputs> alone;
  rigs.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    Trial own = trial;
    own.seed += thread;
    alone.push_back(rigs.emplace_back(context.target, own).outputs_under());
  }
  const int64_t work = int64_t{1} << (context.effort == Effort::quick ? 13 : 21);
  const int64_t repeats = std::clamp<int64_t>(work / (trial.size() + 2048), 2, 400);
  std::barrier start(kThreads);
  const auto repeat = [&](int thread) {
    start.arrive_and_wait();
    std::optional<Difference> difference;
    for (int64_t i = 0; i < repeats && !difference; ++i) {
      difference = run_against(alone[thread], rigs[thread]);
    }
    return difference;
  };
  std::vector<std::future<std::optional<Difference>>> results;
  results.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    results.push_back(std::async(std::launch::async, repeat, thread));
  }
  for (int thread = 0; thread < kThreads; ++thread) {
    if (const auto difference = results[thread].get()) {
      return failure_from(*difference,
                          cat("run with seed ", trial.seed + thread, " while ", kThreads - 1,
                              " other threads call it"),
                          "calls share a static engine, buffer or device symbol");
    }
  }
  return std::nullopt;
}

std::string digest_of(const std::vector<KeptOutputs>& calls) {
  std::string digest;
  for (const KeptOutputs& outputs : calls) {
    for (const Kept& output : outputs) digest += sha256(fetch(output.view()).bytes);
  }
  return digest;
}

/// A seed that stands for the time in seconds gives the same output until the next second.
std::optional<Failure> check_clock(Context& context, const Trial& trial) {
  Rig rig(context.target, trial);
  std::vector<KeptOutputs> before;
  bool follows_the_time = false;
  for (const uint64_t seed : kNoSeeds) {
    const uint64_t now = std::time(nullptr);
    const KeptOutputs& own = before.emplace_back(rig.outputs_under(seed));
    follows_the_time |=
        !first_difference(own, rig.outputs_under(now)) &&
        count_differing(own.front().view(), rig.outputs_under(~now).front().view()) >= 128;
  }
  // A subject with few outputs may match the time by chance, so only the wait convicts.
  const double seconds_left = context.target.deadline.seconds_left();
  if (follows_the_time && seconds_left < 1) throw OutOfTime();
  if (!follows_the_time && (context.effort == Effort::quick || seconds_left < 3)) {
    context.notes.insert("not a second later");
    return std::nullopt;
  }
  if (!follows_the_time && context.may_leave_reading) {
    context.reading = {trial, digest_of(before)};
    return std::nullopt;
  }
  wait_for_second_after(WallClock::now());
  for (size_t i = 0; i < kNoSeeds.size(); ++i) {
    const uint64_t seed = kNoSeeds.at(i);
    if (const auto difference = first_difference(before[i], rig.outputs_under(seed))) {
      return Failure{
          .seen = cat("run with seed ", seed, " again a second later: ", difference->text),
          .cause = no_seed_cause(seed),
          .seeds = std::pair(seed, seed),
          .is_final = true};
    }
  }
  return std::nullopt;
}

std::vector<Trial> plan(Context& context) {
  TrialPlanner planner(context);
  std::vector<Trial> trials;
  const auto add = [&](Kind kind, const Sizes& sizes) {
    for (Trial& trial : planner.varied(sizes)) {
      trial.experiment.kind = kind;
      trials.push_back(trial);
    }
  };
  const bool quick = context.effort == Effort::quick;
  add(Kind::usual, quick ? Sizes{0, 1, 2, 7, 64, 1025} : planner.small_sizes());
  add(Kind::process, {1, 1024, 1027});
  add(Kind::threads, quick ? Sizes{1027} : Sizes{64, 1027, 4096, 65536, 300001, 1 << 20});
  for (const uint64_t seed :
       context.info().is_random ? std::span(kNoSeeds) : std::span<const uint64_t>()) {
    for (const Kind kind : {Kind::usual, Kind::process}) {
      trials.push_back(planner.plain(1024));
      trials.back().seed = seed;
      trials.back().experiment.kind = kind;
    }
  }
  add(Kind::usual, planner.large_sizes(6));
  if (context.info().is_random) add(Kind::clock, {1024});
  return trials;
}

std::optional<Failure> check(Context& context, const Trial& trial) {
  if (trial.experiment.kind == Kind::process) return check_other_process(context, trial);
  if (trial.experiment.kind == Kind::threads) return check_threads(context, trial);
  if (trial.experiment.kind == Kind::clock) return check_clock(context, trial);
  return check_repeats(context, trial);
}

/// Tells a special seed from a fault that every seed has.
void elaborate(Context& context, const Trial& trial, Failure& failure) {
  const Kind kind = trial.experiment.kind;
  if (kind == Kind::threads || kind == Kind::clock || std::ranges::count(kNoSeeds, trial.seed) == 0)
    return;
  Trial other = trial;
  for (other.seed = 100; other.seed < 104; ++other.seed) {
    if (check(context, other)) return;
  }
  failure.cause = no_seed_cause(trial.seed);
}

}  // namespace

Contract determinism_contract() {
  return {.name = "determinism",
          .holds_when = "the same state gives the same bits: again, in a new process, from threads",
          .scope = Scope::every_backend,
          .experiments = {Kind::process, Kind::threads, Kind::clock},
          .needs = {{Kind::usual}, {Kind::process}, {Kind::threads}},
          .plan = plan,
          .check = check,
          .elaborate = elaborate,
          .weight = 2,
          .leaves_readings = true};
}

}  // namespace rngcheck::contracts
