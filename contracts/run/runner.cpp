#include "contracts/run/runner.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/run/shrink.hpp"
#include "contracts/run/side_by_side.hpp"
#include "contracts/support/mix.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr double kShrinkSeconds = 3;
/// Once a failure is established, steps that only describe it better may take this risk.
constexpr double kLenientAlpha = 1e-3;

uint64_t seed_for(uint64_t seed, const Job& job, int round) {
  for (const char letter : job.subject + job.contract) seed = mix(seed + letter);
  return mix(seed + round);
}

Failure fault(const Error& error) {
  return {.seen = error.what(),
          .cause = "an error of the subject's own, on input that it should take",
          .is_fault = true};
}

class JobRun {
 public:
  JobRun(const Contract& contract, Job job, Context context, const JobOptions& options)
      : contract_(contract),
        context_(std::move(context)),
        options_(options),
        result_{std::move(job)} {}

  Result run() {
    announce_trial(nullptr);
    try {
      run_rounds();
    } catch (const NotCovered& reason) {
      result_.reason = reason.what();
    } catch (const Unavailable& reason) {
      result_.reason = reason.what();
      result_.needs_gpu = true;
    } catch (const SubjectFault& error) {
      result_.failure = fault(error);
      result_.trial = last_call();
    }
    Coverage& coverage = result_.coverage;
    coverage.notes = context_.notes;
    if (result_.failure) {
      result_.verdict = Verdict::fail;
      if (result_.trial)
        result_.failure->code =
            context_.subject().code_for(contract_.name, *result_.trial, *result_.failure);
    } else if (coverage.trials > 0) {
      result_.verdict = Verdict::pass;
    } else if (result_.reason.empty()) {
      const auto commonest = std::ranges::max_element(
          coverage.not_covered, {}, [](const auto& entry) { return entry.second; });
      result_.reason =
          commonest != coverage.not_covered.end() ? commonest->first : "its shapes allow no trial";
    }
    result_.seconds = watch_.seconds();
    return result_;
  }

 private:
  bool has_budget() const { return options_.seconds && !contract_.has_fixed_plan; }
  bool is_out_of_time() const { return has_budget() && watch_.seconds() > *options_.seconds; }

  void require() {
    if (contract_.scope == Scope::gpu) {
      if (!context_.info().why_no_stream.empty()) throw NotCovered(context_.info().why_no_stream);
      if (context_.target.backend != Backend::cuda) throw NotCovered("it does not run on a GPU");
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
    require();
    for (double round = 1; !result_.failure; ++round, ++context_.round) {
      const std::vector<Trial> trials = plan();
      // The shares 1/2, 1/6, 1/12 ... of the rounds add up to 1.
      context_.alpha = options_.alpha / (round * (round + 1)) /
                       static_cast<double>(std::max<size_t>(trials.size(), 1));
      try_trials(trials);
      if (!has_budget() || is_out_of_time() || result_.coverage.trials == 0) break;
    }
  }

  void try_trials(const std::vector<Trial>& trials) {
    // The statistics can run side by side. The subject is still called by one thread at a time,
    // so that a race in it is for `determinism` alone to find.
    const int threads = contract_.scope == Scope::sampled_backend ? options_.threads : 1;
    std::mutex calling;
    std::mutex counting;
    Coverage& coverage = result_.coverage;
    std::set<std::string> notes;
    std::map<size_t, Failure> failures;
    std::atomic<bool> has_verdict = coverage.trials > 0;
    side_by_side(trials, threads, [&](size_t index) {
      Context own = context_;
      if (threads > 1) own.target.one_at_a_time = &calling;
      std::optional<Failure> failure;
      std::string not_covered = has_verdict && is_out_of_time() ? kOutOfTime : "";
      // Only the first round has to account for what a budget leaves out.
      if (!not_covered.empty() && context_.round > 0) return false;
      try {
        if (not_covered.empty()) failure = check(own, trials[index]);
      } catch (const NotCovered& reason) {
        not_covered = reason.what();
      }
      const std::scoped_lock lock(counting);
      notes.merge(own.notes);
      coverage.count(trials[index], not_covered);
      has_verdict = coverage.trials > 0;
      if (failure) failures.emplace(index, *failure);
      return !failure;
    });
    context_.notes.merge(notes);
    if (failures.empty()) return;
    result_.trial = trials[failures.begin()->first];
    result_.failure = failures.begin()->second;
    if (contract_.shrinks && !options_.only) shrink_failure();
    elaborate_failure();
  }

  std::optional<Failure> check(Context& context, const Trial& trial) const {
    announce_trial(&trial);
    try {
      return contract_.check(context, trial);
    } catch (const SubjectFault& error) {
      return fault(error);
    } catch (const InvalidArgument& error) {
      return fault(error);
    }
  }

  /// The trial's failure, if it is of the same kind as the one in hand.
  std::optional<Failure> fails_alike(const Trial& trial) {
    try {
      auto failure = check(context_, trial);
      return failure && failure->is_fault == result_.failure->is_fault ? failure : std::nullopt;
    } catch (const NotCovered&) {
      return std::nullopt;
    }
  }

  void shrink_failure() {
    const double strict = std::exchange(context_.alpha, kLenientAlpha);
    std::vector<Trial> steps;
    shrink(*result_.trial, context_.info().shapes, kShrinkSeconds, [&](const Trial& trial) {
      const bool fails = fails_alike(trial).has_value();
      if (fails) steps.push_back(trial);
      return fails;
    });
    // What is reported has failed at full strictness, so that it replays.
    context_.alpha = strict;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      if (auto failure = fails_alike(*step)) {
        result_.failure = std::move(failure);
        result_.trial = *step;
        return;
      }
    }
  }

  void elaborate_failure() {
    if (contract_.elaborate == nullptr || result_.failure->is_fault) return;
    context_.alpha = kLenientAlpha;
    announce_trial(&*result_.trial);
    try {
      contract_.elaborate(context_, *result_.trial, *result_.failure);
    } catch (const NotCovered& reason) {
      context_.notes.insert(cat("not explained further: ", reason.what()));
    }
  }

  const Contract& contract_;
  Context context_;
  const JobOptions& options_;
  Stopwatch watch_;
  Result result_;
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
  // The statistics read every output on the host, so one that the subject has made itself need not
  // stop in our device memory on the way.
  const bool is_huge = contract.has_huge_calls && options.effort == Effort::thorough;
  if (target.subject.info.allocates_outputs && contract.scope == Scope::sampled_backend && !is_huge)
    target.backend = Backend::cpu;
  const Context context{.target = target,
                        .effort = options.effort,
                        .store = store,
                        .elsewhere = elsewhere,
                        .spelling = options.spelling};
  return JobRun(contract, job, context, options).run();
}

}  // namespace rngcheck::contracts
