#include "contracts/run/agenda.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace rngcheck::contracts {
namespace {

using Kind = Experiment::Kind;

constexpr double kSmall = 1 << 14;

int band_of(const Trial& trial) { return static_cast<int>(std::log2(work_of(trial) + 1) / 3); }

std::vector<bool> essentials(const Contract& contract, const std::vector<Trial>& trials) {
  std::vector<bool> is_essential(trials.size());
  std::map<std::pair<int, Kind>, std::vector<size_t>> by_experiment;
  std::map<std::pair<int, int>, size_t> largest_in_band;
  for (size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    if (trial.experiment.kind == Kind::bulk) continue;
    is_essential[i] = work_of(trial) <= kSmall;
    by_experiment[{trial.output, trial.experiment.kind}].push_back(i);
    if (!contract.needs.empty() &&
        std::ranges::count(contract.needs, trial.experiment.kind, &Need::kind) == 0)
      continue;
    size_t& largest = largest_in_band.try_emplace({trial.output, band_of(trial)}, i).first->second;
    if (work_of(trial) > work_of(trials[largest])) largest = i;
  }
  for (const auto& [band, largest] : largest_in_band) is_essential[largest] = true;
  for (const auto& [experiment, indices] : by_experiment) {
    const auto need = std::ranges::find(contract.needs, experiment.second, &Need::kind);
    const double share = need != contract.needs.end() ? need->share : 0;
    const double count = std::max(1.0, share * static_cast<double>(indices.size()));
    for (size_t i = 0; static_cast<double>(i) < count; ++i) is_essential[indices[i]] = true;
  }
  return is_essential;
}

}  // namespace

double work_of(const Trial& trial) {
  const auto size = static_cast<double>(trial.size());
  const auto amount = static_cast<double>(trial.experiment.amount);
  const Kind kind = trial.experiment.kind;
  if (kind == Kind::calls || kind == Kind::ranked_calls) return size * std::max(amount, 1.0);
  return kind == Kind::next_of ? std::max(size, amount) : size;
}

size_t put_essentials_first(const Contract& contract, std::vector<Trial>& trials) {
  const std::vector<bool> is_essential = essentials(contract, trials);
  // Each band has its turn, from the smallest up, before any has its next.
  std::map<std::pair<bool, int>, int> turns;
  std::multimap<std::tuple<bool, int, int>, Trial> ordered;
  for (size_t i = 0; i < trials.size(); ++i) {
    const int band = band_of(trials[i]);
    const int turn = turns[{is_essential[i], band}]++;
    ordered.emplace(std::tuple(!is_essential[i], turn, band), std::move(trials[i]));
  }
  std::ranges::transform(ordered, trials.begin(), [](const auto& entry) { return entry.second; });
  return std::ranges::count(is_essential, true);
}

void Pace::record(const Trial& trial, double seconds) {
  if (trial.experiment.kind == Kind::bulk) return;
  fastest_ = largest_work_ == 0 ? seconds : std::min(fastest_, seconds);
  if (work_of(trial) < largest_work_) return;
  largest_work_ = work_of(trial);
  its_seconds_ = seconds;
}

double Pace::seconds_for(const Trial& trial) const {
  // The times of small trials are noise, and a bulk is planned to fit.
  if (largest_work_ < kSmall || trial.experiment.kind == Kind::bulk) return 0;
  return (its_seconds_ - fastest_) * work_of(trial) / largest_work_;
}

}  // namespace rngcheck::contracts
