#include "tools/bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "contracts/support/signals.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::bench {
namespace {

constexpr double kSampleSeconds = 2e-3;
/// This many launches are queued well within kHoldBack.
constexpr int kMostCalls = 32;
constexpr std::chrono::milliseconds kHoldBack{1};
/// What a contender may take for each sample asked for, before it gets no more.
constexpr double kPatienceSeconds = 0.02;
constexpr int kFewestSamples = 3;

class Series {
 public:
  explicit Series(const Contender& contender) : contender_(&contender) {
    contender.timer(1);  // Loads code, touches pages, seeds.
    calls_ = static_cast<int>(
        std::clamp<double>(kSampleSeconds / contender.timer(1) + 1, 1, kMostCalls));
  }

  void sample(double patience) {
    const double spent = std::reduce(seconds_.begin(), seconds_.end()) * calls_;
    if (std::ssize(seconds_) >= kFewestSamples && spent > patience) return;
    seconds_.push_back(contender_->timer(calls_) / calls_);
  }

  Timing summary() {
    std::ranges::sort(seconds_);
    const size_t last = seconds_.size() - 1;
    const double median = std::midpoint(seconds_[last / 2], seconds_[(last + 1) / 2]);
    return {contender_->name, median, (seconds_[last - last / 4] - seconds_[last / 4]) / median,
            static_cast<int>(seconds_.size())};
  }

 private:
  const Contender* contender_;
  int calls_;
  std::vector<double> seconds_;
};

}  // namespace

Timer host_timer(std::function<void()> call) {
  return [call = std::move(call)](int calls) {
    const contracts::Stopwatch watch;
    for (int i = 0; i < calls; ++i) call();
    return watch.seconds();
  };
}

Timer stream_timer(void* stream, std::function<void()> call) {
  return [stream, queue = host_timer(std::move(call))](int calls) {
    cuda::delay(stream, kHoldBack);
    return cuda::time_seconds(stream, [&] { queue(calls); });
  };
}

std::vector<Timing> measure(const std::vector<Contender>& contenders, int samples) {
  std::vector<Series> all(contenders.begin(), contenders.end());
  for (int round = 0; round < samples; ++round) {
    contracts::throw_if_interrupted();
    for (Series& series : all) series.sample(kPatienceSeconds * samples);
  }
  std::vector<Timing> timings(all.size());
  std::ranges::transform(all, timings.begin(), &Series::summary);
  return timings;
}

}  // namespace rngcheck::bench
