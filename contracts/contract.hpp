#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contracts/rig.hpp"

namespace rngcheck::contracts {

class GoldenStore;

/// A bar chart, with what was expected drawn over it if `expected` is not empty.
struct Picture {
  std::string title;
  std::string x_label;
  std::vector<double> x;
  std::vector<double> observed;
  std::vector<double> expected;
};

/// Where two outputs, or two parts of one, were found to be related.
struct Link {
  /// The elements are equal under any seed, or start equal runs under `seed`, or start stretches
  /// that correlate.
  enum class Kind { repeat, run, lag };

  Kind kind = Kind::repeat;
  int64_t x_index = 0;
  int64_t y_index = 0;
  uint64_t seed = 0;
};

struct Failure {
  std::string seen;
  /// What usually causes it.
  std::string cause;
  /// The first element at fault, if there is one.
  std::optional<int64_t> index;
  std::optional<Picture> picture;
  /// The subject crashed, hung or reported an error, rather than give a wrong result.
  bool is_fault = false;
  std::optional<Link> link;
  /// Lines in the user's own language that show it.
  std::string code;
};

/// `situation: out[3] is ..., expected ...`
Failure failure_from(const Difference& difference, std::string_view situation, std::string cause);

enum class Effort { quick, standard, thorough };

/// Evaluates a trial in another process, from saved state if that is given.
using Elsewhere = std::function<Outcome(Target, const Trial&, const std::optional<Bytes>&)>;

struct Context {
  Target target;
  Effort effort = Effort::standard;
  /// Seeds the choice of trials.
  uint64_t plan_seed = 0;
  /// A time budget repeats the plan, with more data each round.
  int round = 0;
  /// The chance of a false alarm that one check may take.
  double alpha = 1e-10;
  const GoldenStore* store = nullptr;
  Elsewhere elsewhere;
  /// What the report should add about this run's coverage.
  std::set<std::string> notes;

  const Subject& subject() const { return target.subject; }
  const SubjectInfo& info() const { return target.subject.info; }
};

/// The back ends that a contract is run on.
enum class Scope { every_backend, compared_backends, gpu, sampled_backend };

/// A property of one trial, and the trials that are worth trying. Each function may throw
/// NotCovered.
struct Contract {
  const char* name;
  const char* holds_when;
  Scope scope;
  /// Throws if the contract says nothing about this subject.
  void (*require)(Context&) = nullptr;
  /// Small trials first.
  std::vector<Trial> (*plan)(Context&) = nullptr;
  std::optional<Failure> (*check)(Context&, const Trial&) = nullptr;
  /// Adds to a failure what is too costly to find for each step of shrinking.
  void (*explain)(Context&, const Trial&, Failure&) = nullptr;
  bool shrinks = true;
  /// Its plan runs once, whole and as it is, whatever the options.
  bool has_fixed_plan = false;
  /// Its share of a time budget.
  int weight = 1;
};

const std::vector<Contract>& all_contracts();
const Contract& find_contract(std::string_view name);

// What several contracts require.
void require_random(Context& context);
/// Throws NotCovered if the trial does not give the same output twice, which is for `determinism`
/// to report.
void require_repeatable(Context& context, const Trial& trial);

}  // namespace rngcheck::contracts
