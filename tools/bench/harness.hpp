// The time of a whole audit, and how much of it goes to the subject.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rngcheck/device.hpp"

namespace rngcheck::bench {

/// As a glob of `rngcheck bench`.
inline constexpr const char* kHarness = "harness";

struct HarnessTiming {
  struct Part {
    std::string contract;
    double seconds = 0;
    double seconds_in_subject = 0;
    int64_t values = 0;
  };

  Device device;
  int cores = 1;
  /// The contracts that passed, and last their sum.
  std::vector<Part> parts;
};

/// A default audit of `portable`'s f32 uniform, declared as a user's kernel would be. Throws if it
/// does not pass, since a failure ends a contract early.
HarnessTiming time_harness(Device device, int cores);

}  // namespace rngcheck::bench
