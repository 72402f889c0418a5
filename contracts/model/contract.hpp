#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contracts/model/effort.hpp"
#include "contracts/model/failure.hpp"
#include "contracts/model/spelling.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

class GoldenStore;

/// Evaluates a trial in another process, from saved state if that is given.
using Elsewhere = std::function<Outcome(Target, const Trial&, const std::optional<Bytes>&)>;

/// What a trial saw, and has to see again in a later second.
struct Reading {
  Trial trial;
  std::string digest;
};

struct Context {
  Target target;
  Effort effort = Effort::standard;
  /// The contract was asked for by name, so it may take longer than its part of a whole audit.
  bool is_named = false;
  /// Seeds the choice of trials.
  uint64_t plan_seed = 0;
  /// A time budget repeats the plan, with more data each round.
  int round = 0;
  /// The chance of a false alarm that one check may take.
  double alpha = 1e-10;
  const GoldenStore* store = nullptr;
  Elsewhere elsewhere;
  Spelling spelling;
  /// What the report should add about this run's coverage.
  std::set<std::string> notes;
  /// How many values a check has judged, if its power lies in their number.
  int64_t values = 0;
  /// Instead of waiting for the next second, a check may leave a reading.
  bool may_leave_reading = false;
  std::optional<Reading> reading;

  const Subject& subject() const { return target.subject; }
  const SubjectInfo& info() const { return target.subject.info; }
};

/// The back ends that a contract is run on.
enum class Scope { every_backend, compared_backends, gpu, sampled_backend };

/// A pass needs this share of the trials of an experiment to be decided, for each output, and at
/// least one.
struct Need {
  Experiment::Kind kind;
  double share = 0;
};

/// A property of one trial, and the trials that are worth trying. Each function may throw
/// NotCovered.
struct Contract {
  const char* name;
  const char* holds_when;
  Scope scope;
  /// Those that it runs besides the usual one.
  std::vector<Experiment::Kind> experiments;
  /// Those that its plan lacks, or that do not apply, are not needed.
  std::vector<Need> needs;
  /// Throws DoesNotApply if the contract says nothing about this subject.
  void (*require)(Context&) = nullptr;
  /// Small trials first.
  std::vector<Trial> (*plan)(Context&) = nullptr;
  std::optional<Failure> (*check)(Context&, const Trial&) = nullptr;
  /// Adds to a failure what is too costly to find for each step of shrinking.
  void (*elaborate)(Context&, const Trial&, Failure&) = nullptr;
  /// Throws NotCovered if the trials that held leave a promise unchecked.
  void (*conclude)(Context&) = nullptr;
  bool shrinks = true;
  /// Its failures have pictures, which take more than a few elements.
  bool draws_pictures = false;
  /// An audit that cannot decide it is not ok.
  bool must_be_decided = false;
  /// Its plan runs once, whole and as it is, whatever the options.
  bool has_fixed_plan = false;
  /// Its share of a time budget.
  int weight = 1;
  /// When thorough, it has outputs that only a GPU may be able to hold.
  bool has_huge_calls = false;
  /// Its buffers are never recycled, so that a far overrun faults.
  bool wants_fresh_memory = false;
  /// It may leave a `Reading`, so it should run early.
  bool leaves_readings = false;

  /// Refuses an experiment that is another contract's.
  void validate(const Experiment& experiment) const;
};

}  // namespace rngcheck::contracts
