// A test for each pair of a contract and a built-in subject: the contract's own check, on trials
// that RapidCheck makes and shrinks.
#include <gtest/gtest-spi.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/checks/registry.hpp"
#include "contracts/golden/store.hpp"
#include "contracts/planning/seeking.hpp"
#include "contracts/run/runner.hpp"
#include "contracts/subjects/builtin.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/mix.hpp"
#include "property_tests/pairs/generated_trials.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

/// For each experiment on each back end.
constexpr int kHostCases = 4;
constexpr int kGpuCases = 6;

struct Pair {
  const Contract* contract;
  const Subject* subject;
  std::vector<Backend> backends;

  std::string name() const {
    std::string text = std::string(contract->name) + '_' + subject->info.name;
    std::ranges::replace_if(text, [](char letter) { return std::isalnum(letter) == 0; }, '_');
    return text;
  }

  const Flaw* flaw() const {
    const std::vector<Flaw>& flaws = subject->info.flaws;
    const auto found = std::ranges::find(flaws, contract->name, &Flaw::contract);
    return found != flaws.end() ? &*found : nullptr;
  }

  Context context(Backend backend) const {
    static const GoldenStore empty;
    return {.target = {*subject, backend}, .effort = Effort::quick, .store = &empty};
  }

  bool applies(Backend backend) const {
    if (contract->scope == Scope::gpu && backend != Backend::cuda) return false;
    try {
      Context asked = context(backend);
      if (contract->require != nullptr) contract->require(asked);
      // Without far offsets, all that `width` has is calls of over 2^31 elements.
      return contract != &find_contract("width") || !seek_obstacle(asked, asked.target);
    } catch (const NotCovered&) {
      return false;
    }
  }
};

void PrintTo(const Pair& pair, std::ostream* out) { *out << pair.name(); }

/// If `only` is the name of a test, just the pair of that test.
std::vector<Pair> pairs(bool on_gpu, std::string_view only = {}) {
  std::vector<Pair> all;
  for (const Contract& contract : all_contracts()) {
    for (const auto& subject : builtin_subjects()) {
      Pair pair{&contract, subject.get()};
      if (!only.empty() && !only.ends_with(pair.name())) continue;
      for (const Backend backend : subject->info.backends) {
        // The statistics judge one back end, and `agreement` carries that over to the others.
        const bool is_judged =
            contract.scope != Scope::sampled_backend || backend == subject->info.sampled;
        if ((backend == Backend::cuda) == on_gpu && is_judged && pair.applies(backend))
          pair.backends.push_back(backend);
      }
      if (!pair.backends.empty()) all.push_back(std::move(pair));
    }
  }
  return all;
}

bool is_golden(const Contract& contract) { return &contract == &find_contract("golden"); }

/// Those that the contract plans for this subject, by kind.
std::map<Experiment::Kind, std::vector<Experiment>> experiments_of(const Contract& contract,
                                                                   Context& context) {
  if (is_golden(contract)) return {{Experiment::Kind::usual, {{}}}};
  std::map<Experiment::Kind, std::vector<Experiment>> planned;
  for (const Trial& trial : contract.plan(context))
    planned[trial.experiment.kind].push_back(trial.experiment);
  planned.erase(Experiment::Kind::process);  // It takes a worker, as `rngcheck check` has.
  return planned;
}

/// `golden` is given a store that has just pinned the trial on the reference.
std::optional<Failure> check(const Contract& contract, Context context, const Trial& trial) {
  if (!is_golden(contract)) return contract.check(context, trial);
  const TemporaryFolder folder;
  const Outcome outcome = evaluate({context.subject(), Backend::reference}, trial);
  write_own_cases(folder.path(), {make_case(context.info().name, trial, outcome)});
  const GoldenStore store(folder.path());
  context.store = &store;
  return contract.check(context, trial);
}

void expect_holds(const Pair& pair, Backend backend, int cases) {
  const Contract& contract = *pair.contract;
  Context context = pair.context(backend);
  // Each pair has trials of its own, so together they reach far more than any one.
  uint64_t seed = static_cast<uint64_t>(backend);
  for (const char letter : pair.name()) seed = mix(seed + letter);
  const auto planned = experiments_of(contract, context);
  ASSERT_FALSE(planned.empty());
  for (const auto& of_one_kind : planned) {
    const auto property = [&] {
      const Trial trial =
          some_trial(contract, context.target, *rc::gen::elementOf(of_one_kind.second));
      RC_LOG() << to_text(backend) << ' ' << to_text(trial) << '\n';
      try {
        if (const std::optional<Failure> failure = check(contract, context, trial))
          RC_FAIL(failure->seen);
      } catch (const NotCovered& reason) {
        RC_DISCARD(reason.what());
      }
    };
    testing::for_all(cases, property, ++seed);
  }
}

/// A flaw does not show on every trial, so this looks for it where the contract would.
void expect_flaw_shows(const Pair& pair, Backend backend) {
  Context context = pair.context(backend);
  const std::string& witness = pair.flaw()->witness;
  const std::vector<Trial> trials = witness.empty() ? pair.contract->plan(context)
                                                    : std::vector{parse_trial(split(witness, ' '))};
  EXPECT_TRUE(std::ranges::any_of(trials, [&](const Trial& trial) {
    try {
      return pair.contract->check(context, trial).has_value();
    } catch (const NotCovered&) {
      return false;
    }
  })) << pair.flaw()->why;
}

void try_pair(const Pair& pair, int cases) {
  for (const Backend backend : pair.backends)
    pair.flaw() != nullptr ? expect_flaw_shows(pair, backend) : expect_holds(pair, backend, cases);
}

class Host : public ::testing::TestWithParam<Pair> {};
class Gpu : public ::testing::TestWithParam<Pair> {};

TEST_P(Host, Holds) { try_pair(GetParam(), kHostCases); }

TEST_P(Gpu, Holds) {
  RNGCHECK_NEEDS_GPU();
  try_pair(GetParam(), kGpuCases);
}

std::string name_of(const ::testing::TestParamInfo<Pair>& pair) { return pair.param.name(); }

/// ctest starts this program for each test, and to register them all takes longer than most run.
std::vector<Pair> pairs_to_register(bool on_gpu) {
  const std::string filter = GTEST_FLAG_GET(filter);
  return pairs(on_gpu, filter.find_first_of("*?:-") == filter.npos ? filter : "");
}

INSTANTIATE_TEST_SUITE_P(Pair, Host, ::testing::ValuesIn(pairs_to_register(false)), name_of);
INSTANTIATE_TEST_SUITE_P(Pair, Gpu, ::testing::ValuesIn(pairs_to_register(true)), name_of);

TEST(Pairs, EverySubjectAndContractHasSome) {
  std::set<std::string> reached;
  for (const bool on_gpu : {false, true}) {
    for (const Pair& pair : pairs(on_gpu))
      reached.insert({pair.subject->info.name, pair.contract->name});
  }
  EXPECT_EQ(reached.size(), builtin_subjects().size() + all_contracts().size());
}

/// portable's bits, but its tuned back end spoils the first element of a call of over 100.
class WrongWhenLong final : public Subject {
 public:
  explicit WrongWhenLong(const Subject& sound) : Subject(sound.info), sound_(sound) {}

  Signature signature(const Trial& trial) const override { return sound_.signature(trial); }
  std::unique_ptr<State> make_state(const Setting& setting) const override {
    return sound_.make_state(setting);
  }
  uint64_t advance(const Trial& trial) const override { return sound_.advance(trial); }

  void run(State& state, const Invocation& call) const override {
    sound_.run(state, call);
    if (call.backend == Backend::cpu && call.trial.size() > 100)
      *static_cast<uint32_t*>(call.outputs[0].data) ^= 1;
  }

 private:
  const Subject& sound_;
};

TEST(Pairs, AFaultIsFoundAndShrunk) {
  static const WrongWhenLong faulty(*builtin_subjects().front());
  EXPECT_NONFATAL_FAILURE(expect_holds({&find_contract("agreement"), &faulty}, Backend::cpu, 20),
                          "shape=101 ");
  EXPECT_NONFATAL_FAILURE(expect_holds({&find_contract("golden"), &faulty}, Backend::cpu, 20),
                          "against the store");
}

}  // namespace
}  // namespace rngcheck::contracts
