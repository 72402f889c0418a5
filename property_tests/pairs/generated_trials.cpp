#include "property_tests/pairs/generated_trials.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <variant>

#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

using testing::between;
using testing::edgy_size;
using testing::edgy_u64;

using Kind = Experiment::Kind;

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

Trial some_call(const SubjectInfo& info, const Invariances& allowed, int64_t most) {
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

/// The statistics look at the usual setting on inputs of ones, and need enough values.
Trial some_sample(const SubjectInfo& info) {
  Trial trial = some_call(info, {}, 600);
  if (*between(0, 3) != 0) trial.shape = info.shapes.near(512 + *edgy_size(2048));
  // A flaw may need a particular setting, and is only declared for those that the subject lists.
  trial.setting = info.settings.front();
  trial.inputs = Inputs::ones;
  return trial;
}

}  // namespace

Trial some_trial(const Contract& contract, Target target, Experiment experiment) {
  const SubjectInfo& info = target.subject.info;
  const std::string_view name = contract.name;
  const Kind kind = experiment.kind;
  // Past the size at which the CPU back end starts threads.
  const int64_t most = target.backend == Backend::reference ? 5000 : 140'000;
  Trial trial;
  if (contract.scope == Scope::sampled_backend || kind == Kind::moves_on) {
    trial = some_sample(info);
  } else if (name == "offset") {
    trial = some_call(info, {}, most);
  } else {
    trial = some_call(info, name == "invariance" ? info.promises : info.accepts, most);
  }
  if (kind == Kind::split) {
    trial.shape = info.shapes.near(4 * info.promises.split_multiple + *edgy_size(most));
  }
  if (kind == Kind::calls || kind == Kind::residue_calls) experiment.amount = *between(1, 4);
  // It adds a far offset of its own.
  if (name == "width") trial.offset %= 1 << 20;
  trial.experiment = experiment;
  return trial;
}

}  // namespace rngcheck::contracts
