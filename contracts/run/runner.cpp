#include "contracts/run/runner.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/device/memory.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/run/agenda.hpp"
#include "contracts/run/diagnosis.hpp"
#include "contracts/run/side_by_side.hpp"
#include "contracts/run/sufficiency.hpp"
#include "contracts/support/mix.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

uint64_t seed_for(uint64_t seed, const Job& job, int round) {
  for (const char letter : job.subject + job.contract) seed = mix(seed + letter);
  return mix(seed + round);
}

/// When a job's work has to end under a budget.
struct Deadlines {
  Deadline of_share;
  /// A light contract may take some of the others' time rather than stay undecided.
  Deadline of_essentials;
  /// A failure is worth all the time that is left.
  Deadline of_run;
};

Deadlines deadlines_for(const Contract& contract, const JobOptions& options) {
  if (!options.seconds || contract.has_fixed_plan) return {};
  const double stretched = *options.seconds * (contract.weight <= 2 ? 2 : 1);
  return {Deadline(*options.seconds), Deadline(std::min(stretched, options.most_seconds)),
          Deadline(options.most_seconds)};
}

class JobRun {
 public:
  JobRun(const Contract& contract, Job job, Context context, const JobOptions& options)
      : contract_(contract),
        context_(std::move(context)),
        options_(options),
        deadlines_(deadlines_for(contract, options)),
        result_{std::move(job)} {}

  Result run() {
    announce_trial(nullptr);
    const double called_before = seconds_in_subjects();
    try {
      run_rounds();
    } catch (const NotCovered& reason) {
      skip({fate_of(reason), reason.what()});
    } catch (const OutOfTime& reason) {
      // Planning makes calls too.
      if (context_.round == 0) ++result_.coverage.not_covered[reason.what()];
      skip({Fate::out_of_time, reason.what()});
    } catch (const Unavailable& reason) {
      result_.verdict = Verdict::skip;
      result_.reason = reason.what();
      result_.needs_gpu = true;
    } catch (const SubjectFault& error) {
      result_.failure = fault_of(error);
      result_.trial = last_call();
    }
    result_.coverage.notes = context_.notes;
    if (result_.failure) result_.verdict = Verdict::fail;
    if (result_.failure && result_.trial) {
      result_.failure->code =
          context_.subject().code_for(contract_.name, *result_.trial, *result_.failure);
    }
    result_.seconds = watch_.seconds();
    result_.seconds_in_subject = seconds_in_subjects() - called_before;
    return result_;
  }

 private:
  bool has_budget() const { return options_.seconds && !contract_.has_fixed_plan; }

  /// Once the first round has passed, the others can only add to it.
  void skip(const Shortfall& shortfall) {
    if (result_.verdict == Verdict::pass) return;
    result_.reason = shortfall.reason;
    result_.is_undecided = shortfall.fate != Fate::does_not_apply;
    result_.remedy = remedy_for(shortfall.fate, options_.effort, options_.spelling);
  }

  void require() {
    if (contract_.scope == Scope::gpu) {
      if (!context_.info().why_no_stream.empty()) throw DoesNotApply(context_.info().why_no_stream);
      if (context_.target.backend != Backend::cuda) throw DoesNotApply("it does not run on a GPU");
    }
    if (contract_.require != nullptr) contract_.require(context_);
    if (const auto why = why_unavailable(context_.target.backend)) throw Unavailable(*why);
  }

  std::vector<Trial> plan() {
    if (options_.only) return {*options_.only};
    context_.plan_seed = seed_for(options_.seed, result_.job, context_.round);
    std::vector<Trial> trials = contract_.plan(context_);
    for (Trial& trial : trials) {
      // Or the token of a failure would be refused.
      contract_.validate(trial.experiment);
      if (options_.geometry && trial.setting.geometry && !contract_.has_fixed_plan)
        trial.setting.geometry = options_.geometry;
    }
    for (const Flaw& flaw : context_.info().flaws) {
      if (flaw.contract == contract_.name && !flaw.witness.empty()) {
        trials.insert(trials.begin(), parse_trial(split(flaw.witness, ' ')));
      }
    }
    return trials;
  }

  void run_rounds() {
    context_.target.deadline = deadlines_.of_essentials;
    require();
    for (double round = 1;; ++round, ++context_.round) {
      std::vector<Trial> trials = plan();
      const size_t essential =
          has_budget() ? put_essentials_first(contract_, trials) : trials.size();
      // The shares 1/2, 1/6, 1/12 ... of the rounds add up to 1.
      context_.alpha = options_.alpha / (round * (round + 1)) /
                       static_cast<double>(std::max<size_t>(trials.size(), 1));
      const std::vector<Attempt> attempts = try_trials(trials, round == 1 ? essential : 0);
      if (!findings_.empty()) return report_failure(trials);
      if (round == 1) {
        if (const auto shortfall = shortfall_of(contract_, attempts)) return skip(*shortfall);
        if (contract_.conclude != nullptr && !options_.only) contract_.conclude(context_);
        result_.verdict = Verdict::pass;
      }
      if (!has_budget() || deadlines_.of_share.has_passed()) return;
      context_.target.deadline = deadlines_.of_share;
    }
  }

  std::vector<Attempt> try_trials(const std::vector<Trial>& trials, size_t essential) {
    // The statistics can run side by side. The subject is still called by one thread at a time,
    // so that a race in it is for `determinism` alone to find.
    const int threads = contract_.scope == Scope::sampled_backend ? options_.threads : 1;
    std::mutex calling;
    std::set<std::string> notes;
    std::vector<Attempt> attempts(trials.size());
    const Crew crew{threads,  // What the harness may hold on a GPU has room for two long searches.
                    context_.target.handling.judges_on_gpu ? options_.most_elements / 2
                                                           : options_.most_elements,
                    context_.info().has_home_thread};
    side_by_side(trials, crew, [&](size_t index) {
      Attempt& attempt =
          attempts[index] = {.trial = trials[index], .is_essential = index < essential};
      Context own = context_;
      if (threads > 1) own.target.one_at_a_time = &calling;
      own.target.deadline = attempt.is_essential ? deadlines_.of_essentials : deadlines_.of_share;
      const Stopwatch watch;
      const std::optional<Failure> failure = try_trial(own, attempt);

      const std::scoped_lock lock(mutex_);
      notes.merge(own.notes);
      if (own.reading) result_.reading = own.reading;
      // Only the first round has to account for what a budget leaves out.
      if (attempt.fate != Fate::out_of_time || context_.round == 0)
        result_.coverage.count(attempt.trial, attempt.reason);
      if (attempt.fate == Fate::decided) result_.coverage.values += own.values;
      if (attempt.fate != Fate::out_of_time) pace_.record(attempt.trial, watch.seconds());
      if (failure) findings_.emplace(index, Finding{attempt.trial, *failure});
      return !failure;
    });
    context_.notes.merge(notes);
    return attempts;
  }

  /// Sets the attempt's fate, and its trial to the one that was checked.
  std::optional<Failure> try_trial(Context& context, Attempt& attempt) {
    try {
      if (const std::scoped_lock lock(mutex_);
          pace_.seconds_for(attempt.trial) >= context.target.deadline.seconds_left())
        throw OutOfTime();
      std::optional<Failure> failure = check_or_move(context, attempt);
      attempt.fate = Fate::decided;
      return failure;
    } catch (const NotCovered& reason) {
      attempt.fate = fate_of(reason);
      attempt.reason = reason.what();
    } catch (const OutOfTime& reason) {
      attempt.fate = Fate::out_of_time;
      attempt.reason = reason.what();
    }
    return std::nullopt;
  }

  std::optional<Failure> check_or_move(Context& context, Attempt& attempt) {
    try {
      return check_trial(contract_, context, attempt.trial);
    } catch (const Declined& declined) {
      attempt.was_declined = true;
      const auto moved =
          options_.only ? std::nullopt : with_taken_sizes(context.target, attempt.trial);
      if (!moved) throw;
      const std::scoped_lock lock(mutex_);
      if (is_costly_repeat(attempt.trial, *moved)) throw;
      result_.coverage.count(attempt.trial, declined.what());
      attempt.trial = *moved;
    }
    context.notes.insert("the nearest sizes that it takes stood in for the others");
    return check_trial(contract_, context, attempt.trial);
  }

  /// A subject that takes only long calls would get the same costly search for every short trial.
  bool is_costly_repeat(const Trial& planned, Trial moved) {
    if (moved.size() <= std::max<int64_t>(1 << 16, 2 * planned.size())) return false;
    if (!contract_.draws_pictures) return false;
    moved.seed = 0;
    return !moved_trials_.insert(to_text(moved)).second;
  }

  void report_failure(const std::vector<Trial>& trials) {
    context_.target.deadline = deadlines_.of_run;
    // Nothing excuses a fault, so one goes before a wrong result.
    const auto fault = std::ranges::find_if(
        findings_, [](const auto& entry) { return entry.second.failure.is_fault; });
    Finding finding = (fault != findings_.end() ? fault : findings_.begin())->second;
    if (options_.is_known && !finding.failure.is_fault)
      finding = find_fault(context_, trials).value_or(finding);
    if (!options_.only) finding = shrunk(contract_, context_, finding);
    explain(contract_, context_, finding);
    result_.trial = finding.trial;
    result_.failure = finding.failure;
  }

  const Contract& contract_;
  Context context_;
  const JobOptions& options_;
  Stopwatch watch_;
  Deadlines deadlines_;
  /// Guards the members below while trials run side by side.
  std::mutex mutex_;
  Result result_;
  Pace pace_;
  std::map<size_t, Finding> findings_;
  std::set<std::string> moved_trials_;
};

}  // namespace

std::optional<std::string> why_unavailable(Backend backend) {
  return backend == Backend::cuda ? cuda::why_unavailable() : std::nullopt;
}

std::vector<Backend> backends_for(const Contract& contract, const Subject& subject) {
  const SubjectInfo& info = subject.info;
  std::vector<Backend> chosen;
  for (const Backend backend : info.backends) {
    const bool stands_in = backend == info.backends.back() && why_unavailable(info.sampled);
    if (contract.scope == Scope::every_backend ||
        (contract.scope == Scope::compared_backends && !subject.counterparts(backend).empty()) ||
        (contract.scope == Scope::gpu && backend == Backend::cuda) ||
        (contract.scope == Scope::sampled_backend && (backend == info.sampled || stands_in))) {
      chosen.push_back(backend);
    }
  }
  // A contract that does not apply still shows, as a skip that says so.
  if (chosen.empty()) chosen.push_back(info.backends.front());
  return chosen;
}

Result run_job(const Contract& contract, Target target, const JobOptions& options,
               const GoldenStore* store, const Elsewhere& elsewhere) {
  const Job job{target.subject.info.name, contract.name, target.backend};
  const bool is_huge = contract.has_huge_calls && options.effort == Effort::thorough;
  target.handling = {.recycles = !contract.wants_fresh_memory,
                     .judges_on_gpu = target.backend == Backend::cuda && options.may_use_gpu &&
                                      target.subject.info.gpu == 0 && device::is_usable(),
                     .places_outputs = target.subject.info.allocates_outputs &&
                                       contract.scope != Scope::gpu && !is_huge};
  // The statistics then need neither a stream nor, without room on the GPU, a buffer there.
  if (target.handling.places_outputs && contract.scope == Scope::sampled_backend)
    target.backend = Backend::cpu;
  const Context context{.target = target,
                        .effort = options.effort,
                        .is_named = options.is_named,
                        .store = store,
                        .elsewhere = elsewhere,
                        .spelling = options.spelling,
                        .may_leave_reading = options.may_leave_reading};
  return JobRun(contract, job, context, options).run();
}

}  // namespace rngcheck::contracts
