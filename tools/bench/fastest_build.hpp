// Gives a peer's loop the instructions that our own code has, in a program that runs on any CPU.
#pragma once

#include <hwy/targets.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tools/bench/measure.hpp"

#define RNGCHECK_AVX2 "avx2,fma,bmi,bmi2"
#define RNGCHECK_AVX512 RNGCHECK_AVX2 ",avx512f,avx512vl,avx512dq,avx512bw"
#ifdef __clang__
#define RNGCHECK_256_BITS "tune=skylake-avx512"
#else
#define RNGCHECK_256_BITS "prefer-vector-width=256"
#endif

namespace rngcheck::bench {

/// Runs the fastest build of a `Loop`, which fills a span of floats. The choice waits for the first
/// call, which is never timed, as only by then has the job limited Highway's targets.
template <class Loop>
class FastestBuild {
 public:
  void operator()(std::span<float> out) {
    if (build_ == nullptr) build_ = fastest(out.first(std::min(out.size(), kTrialSize)));
    build_(loop_, out);
  }

 private:
  using Build = void (*)(Loop&, std::span<float>);
  static constexpr size_t kTrialSize = 1 << 16;
  static constexpr int kTrialSamples = 5;

  [[gnu::flatten]] static void for_any_cpu(Loop& loop, std::span<float> out) { loop(out); }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target(RNGCHECK_AVX2)]]
  static void for_avx2(Loop& loop, std::span<float> out) {
    loop(out);
  }
  [[gnu::flatten, gnu::target(RNGCHECK_AVX512)]]
  static void for_avx512(Loop& loop, std::span<float> out) {
    loop(out);
  }
  /// What -march=native gives on Intel's CPUs.
  [[gnu::flatten, gnu::target(RNGCHECK_AVX512 "," RNGCHECK_256_BITS)]]
  static void for_avx512_in_256_bits(Loop& loop, std::span<float> out) {
    loop(out);
  }
#endif

  static std::vector<Build> allowed_builds() {
#ifdef __x86_64__
    const int64_t targets = hwy::SupportedTargets();
    // Asking makes Highway 1.0 dispatch to the targets that the job has disabled, too.
    hwy::GetChosenTarget().Update(targets);
    if ((targets & HWY_AVX3) != 0) return {for_avx512, for_avx512_in_256_bits};
    if ((targets & HWY_AVX2) != 0) return {for_avx2};
#endif
    return {for_any_cpu};
  }

  Build fastest(std::span<float> trial) {
    const std::vector<Build> builds = allowed_builds();
    std::vector<Contender> contenders;
    contenders.reserve(builds.size());
    for (const Build build : builds) {
      const Timer timer = host_timer([this, build, trial] { build(loop_, trial); });
      // A core's clock takes a while to recover from the other build's 512-bit vectors.
      const auto once_settled = [timer](int calls) {
        timer(calls);
        return timer(calls);
      };
      contenders.push_back({.timer = once_settled});
    }
    const std::vector<Timing> timings = measure(contenders, kTrialSamples);
    return builds[std::ranges::min_element(timings, {}, &Timing::median) - timings.begin()];
  }

  Loop loop_;
  Build build_ = nullptr;
};

}  // namespace rngcheck::bench
