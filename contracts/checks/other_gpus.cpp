#include "contracts/checks/other_gpus.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/checks/requirements.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/gpus.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

std::string name_of(GpuGeometry geometry) {
  const auto known = known_gpus();
  const auto model = std::ranges::find(known, geometry, &GpuModel::geometry);
  return cat(model != known.end() ? model->name : "a GPU", " (", geometry.sm_count, " SMs of ",
             geometry.threads_per_sm, " threads)");
}

Outcome evaluate_as(Context& context, const Trial& trial) {
  if (const auto launch = context.subject().launch_as(trial.setting.geometry.value()))
    return evaluate(context.target, trial);
  if (!context.elsewhere) throw NotCovered("it takes a second process to launch as on another GPU");
  return context.elsewhere(context.target, trial, std::nullopt);
}

}  // namespace

std::vector<Trial> other_gpu_trials(Context& context, TrialPlanner& planner) {
  const GpuGeometry own = cuda::geometry(context.info().gpu);
  // With more SMs than there are, a cooperative launch would not fit.
  std::vector<GpuGeometry> others = {named_geometry("t4"), named_geometry("a100"),
                                     named_geometry("rtx4090")};
  std::erase_if(others, [&](GpuGeometry other) { return other.sm_count >= own.sm_count; });
  if (others.empty()) others.push_back({std::max(own.sm_count / 2, 1), 512});
  std::vector<Trial> trials;
  // The last is past any grid, even in a quick audit.
  for (const int64_t n : {1027, 70001, (1 << 22) + 4096}) {
    for (const GpuGeometry& other : others) {
      Trial& trial = trials.emplace_back(planner.plain(n));
      trial.inputs = Inputs::plain;
      trial.setting.geometry = other;
      trial.experiment.kind = Experiment::Kind::other_gpu;
    }
  }
  return trials;
}

std::optional<Failure> check_other_gpu(Context& context, const Trial& trial) {
  if (!trial.setting.geometry) throw NotCovered("the trial names no other GPU");
  const Outcome here = evaluate(context.target, trial);
  const Outcome there = evaluate_as(context, trial);
  const std::string situation = cat("launched as on ", name_of(*trial.setting.geometry));
  const char* const cause =
      "the grid follows the SM count, and words go to elements by thread, not by index";
  if (const auto difference = first_difference(here.outputs, there.outputs)) {
    require_repeatable(context, trial);
    return failure_from(*difference, situation, cause);
  }
  if (here.offset_after == there.offset_after) return std::nullopt;
  return Failure{cat(situation, ", it leaves the offset at ", there.offset_after.value_or(0),
                     ", not ", here.offset_after.value_or(0)),
                 cause};
}

}  // namespace rngcheck::contracts
