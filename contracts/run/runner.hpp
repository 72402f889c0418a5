// Runs one contract in this process.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "contracts/run/result.hpp"

namespace rngcheck::contracts {

/// The chance that a whole run, of however many jobs, raises a false alarm.
inline constexpr double kFalseAlarmRate = 1e-6;

/// In one process. The statistics take about 70 bytes for each.
inline constexpr int64_t kMostElementsAtOnce = 17'000'000;

struct JobOptions {
  Effort effort = Effort::standard;
  uint64_t seed = 0;
  /// This job's share of the false-alarm rate.
  double alpha = kFalseAlarmRate;
  /// If set, the plan is cut short or repeated to take about this long.
  std::optional<double> seconds;
  /// With that, what is left of the whole run's budget.
  double most_seconds = INFINITY;
  /// A wrong result is excused, so it must not end the search for a crash.
  bool is_known = false;
  /// See `Context::is_named`.
  bool is_named = false;
  /// For the statistics of several trials at once.
  int threads = 1;
  /// In those trials together.
  int64_t most_elements = kMostElementsAtOnce;
  /// Or else all outputs are fetched, and judged on the host.
  bool may_use_gpu = true;
  /// See `Context::may_leave_reading`.
  bool may_leave_reading = false;
  /// Replaces the GPU that a profile's trials would otherwise model.
  std::optional<GpuGeometry> geometry;
  /// Checks just this, and does not shrink it.
  std::optional<Trial> only;
  Spelling spelling;
};

/// The back ends of a subject that a contract gives a verdict on.
std::vector<Backend> backends_for(const Contract& contract, const Subject& subject);

/// Why a back end cannot run here.
std::optional<std::string> why_unavailable(Backend backend);

/// Passes, skips or fails, with the failure shrunk. DeviceError passes through, since the process
/// is then of no more use.
Result run_job(const Contract& contract, Target target, const JobOptions& options,
               const GoldenStore* store = nullptr, const Elsewhere& elsewhere = {});

}  // namespace rngcheck::contracts
