// For the tests of the profiles whose state is a Mersenne Twister or a pool of engines.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {

inline std::unique_ptr<ProfileGenerator> seeded_generator(std::string_view profile, uint64_t seed) {
  auto generator = find_profile(profile).make_generator({});
  generator->seed(seed);
  return generator;
}

/// Equal, or within `bound`.
inline ::testing::AssertionResult values_agree(const Request& request, const Buffer& got,
                                               const Buffer& wanted, Tolerance bound = {}) {
  const std::vector<double> left = got.values();
  const std::vector<double> right = wanted.values();
  for (size_t i = 0; i < right.size(); ++i) {
    if (left[i] == right[i]) continue;
    const double limit = bound.absolute + bound.ulps * spacing_at(request.dtype, right[i]);
    if (std::abs(left[i] - right[i]) <= limit) continue;
    return ::testing::AssertionFailure()
           << cat(request.op, ' ', request.dtype, " n=", request.n, ": element ", i, " is ",
                  left[i], ", not ", right[i]);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace rngcheck::testing
