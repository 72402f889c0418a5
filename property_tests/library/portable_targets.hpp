// Runs a test on the reference, on each SIMD target that this machine has, and on the GPU.
#pragma once

#include <hwy/targets.h>

#include <cstdint>
#include <string>
#include <vector>

#include "property_tests/support/expectations.hpp"
#include "rngcheck/device.hpp"

namespace rngcheck::testing {

struct Target {
  Backend backend;
  /// A Highway target, for the CPU back end.
  int64_t simd = 0;
};

inline std::vector<Target> all_targets() {
  std::vector<Target> targets = {{Backend::reference}, {Backend::cuda}};
  for (const int64_t simd : hwy::SupportedAndGeneratedTargets()) {
    targets.push_back({Backend::cpu, simd});
  }
  return targets;
}

inline std::string target_name(const ::testing::TestParamInfo<Target>& info) {
  if (info.param.backend == Backend::cpu) return hwy::TargetName(info.param.simd);
  return info.param.backend == Backend::cuda ? "Gpu" : "Reference";
}

class OnEachTarget : public ::testing::TestWithParam<Target> {
 protected:
  static Backend backend() { return GetParam().backend; }
  static Execution execution() { return {.backend = backend()}; }

  void SetUp() override {
    if (backend() == Backend::cuda) RNGCHECK_NEEDS_GPU();
    hwy::SetSupportedTargetsForTest(GetParam().simd);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace rngcheck::testing
