// The contracts' own checks, on trials that RapidCheck makes and shrinks.
#include <algorithm>

#include "contracts/checks/registry.hpp"
#include "contracts/planning/trial_planner.hpp"
#include "contracts/run/runner.hpp"
#include "contracts/subjects/builtin.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

using testing::between;
using testing::edgy_size;
using testing::edgy_u64;

bool coin() { return *between(0, 1) == 1; }

Shape some_shape(const SubjectInfo& info, int64_t most) {
  if (!info.shapes.any_rank || coin()) return info.shapes.near(*edgy_size(most));
  Shape shape(*between(2, kMaxRank));
  for (int64_t& extent : shape) extent = *between(1, 3);
  shape[*between(0, std::ssize(shape) - 1)] = *edgy_size(shape.size() > 4 ? 9 : 70);
  return shape;
}

/// One of the subject's settings, perhaps on another GPU and with its numbers moved.
Setting some_setting(const SubjectInfo& info) {
  Setting setting = info.settings[*between(0, std::ssize(info.settings) - 1)];
  if (setting.geometry)
    setting.geometry = {static_cast<int>(*between(1, 5)), static_cast<int>(256 * *between(1, 4))};
  if (coin()) return setting;
  for (auto& [name, value] : setting.params) {
    if (name == "p") value = *rc::gen::element(0.0, 0x1p-32, 0x1p-24, 0.3, 1 - 0x1p-24, 1.0);
    // A truncation may be as far out as it is allowed to be already.
    if (name == "rate" || (name == "std" && !setting.params.contains("high")))
      value = std::ldexp(real_param(setting.params, name), -static_cast<int>(*between(0, 3)));
    if (name == "high" && std::holds_alternative<int64_t>(value) &&
        std::get<int64_t>(value) < 1 << 20) {
      value = std::get<int64_t>(value) + *edgy_size(4096);
    }
  }
  return setting;
}

Trial some_trial(Target target, const Invariances& allowed, int64_t most) {
  const SubjectInfo& info = target.subject.info;
  Trial trial;
  trial.shape = some_shape(info, most);
  trial.seed = *edgy_u64();
  trial.setting = some_setting(info);
  if (info.has_subsequences) trial.subsequence = *edgy_u64();
  if (info.has_offset) {
    const uint64_t offset = std::min<uint64_t>(*edgy_u64(), UINT64_MAX - (1 << 24));
    trial.offset = (info.seeking == Seeking::jumps ? offset : offset % 100'000) / 4 * 4;
  }
  trial.inputs = *rc::gen::element(Inputs::ones, Inputs::plain, Inputs::edges);
  if (coin()) trial.earlier = {*edgy_size(2000)};
  if (allowed.alignment) trial.placement.lead = static_cast<int>(*between(0, 16));
  if (allowed.strides && coin()) {
    trial.placement.step = *rc::gen::element(1, 2, 5, -1, -3);
    trial.placement.pad = static_cast<int>(*between(0, 3));
    trial.placement.transposed = coin();
  }
  if (allowed.in_place) trial.placement.in_place = coin();
  if (allowed.launch) trial.workers = static_cast<int>(*between(0, 5));
  return trial;
}

/// The subjects that have `backend`, and that should keep the contract.
Subjects candidates(const Contract& contract, Backend backend) {
  Subjects chosen;
  for (const auto& subject : builtin_subjects()) {
    const bool has_backend = std::ranges::count(subject->info.backends, backend) > 0;
    if (!has_backend || std::ranges::count(subject->info.flaws, contract.name, &Flaw::contract) > 0)
      continue;
    try {
      Context context{.target = {*subject, backend}};
      if (contract.require != nullptr) contract.require(context);
      chosen.push_back(subject);
    } catch (const NotCovered&) {
      continue;
    }
  }
  return chosen;
}

void expect_holds(const std::string& name, Backend backend, int cases) {
  const Contract& contract = find_contract(name);
  const Subjects subjects = candidates(contract, backend);
  ASSERT_FALSE(subjects.empty());
  const bool is_statistical = contract.scope == Scope::sampled_backend;
  testing::for_all(cases, [&] {
    const Subject& subject = *subjects[*between(0, std::ssize(subjects) - 1)];
    Context context{.target = {subject, backend}, .effort = Effort::quick};
    const Invariances allowed = name == "invariance" ? subject.info.promises : subject.info.accepts;
    // Past the size at which the CPU back end starts threads.
    const int64_t most = backend == Backend::reference || is_statistical ? 5000 : 140'000;
    Trial trial = some_trial(context.target,
                             is_statistical || name == "offset" ? Invariances{} : allowed, most);
    // A flaw may need a particular setting, and is only declared for those that the subject lists.
    if (is_statistical) trial.setting = subject.info.settings.front();
    if (is_statistical) trial.inputs = Inputs::ones;
    if (name == "invariance" && coin()) trial.experiment.kind = "split";
    RC_LOG() << subject.info.name << ' ' << to_text(trial) << '\n';
    try {
      if (const std::optional<Failure> failure = contract.check(context, trial))
        RC_FAIL(failure->seen);
    } catch (const NotCovered& reason) {
      RC_DISCARD(reason.what());
    }
  });
}

class Holds : public ::testing::TestWithParam<std::string> {};

TEST_P(Holds, OnTheHost) {
  if (GetParam() != "agreement") expect_holds(GetParam(), Backend::reference, 150);
  expect_holds(GetParam(), Backend::cpu, 150);
}

class HoldsOnAGpu : public Holds {};

TEST_P(HoldsOnAGpu, OnGeneratedTrials) {
  RNGCHECK_NEEDS_GPU();
  expect_holds(GetParam(), Backend::cuda, GetParam() == "stream" ? 60 : 250);
}

std::string name_of(const ::testing::TestParamInfo<std::string>& contract) {
  return contract.param;
}

INSTANTIATE_TEST_SUITE_P(Contract, Holds,
                         ::testing::Values("determinism", "offset", "restore", "agreement",
                                           "memory", "invariance", "backward", "disjoint",
                                           "independent", "seeds", "range", "distribution"),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Contract, HoldsOnAGpu,
                         ::testing::Values("determinism", "offset", "restore", "agreement",
                                           "memory", "invariance", "backward", "stream", "graph"),
                         name_of);

}  // namespace
}  // namespace rngcheck::contracts
