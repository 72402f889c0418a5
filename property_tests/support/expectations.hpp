#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>
#include <string>

#include "impl/base/names.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"

namespace rngcheck::testing {

inline bool gpu_is_required() {
  const char* const value = std::getenv("RNGCHECK_REQUIRE_GPU");
  return value != nullptr &&
         !std::set<std::string>{"", "0", "false", "no", "off"}.contains(detail::lower_case(value));
}

}  // namespace rngcheck::testing

/// Without a GPU the test is skipped, or fails under RNGCHECK_REQUIRE_GPU=1.
#define RNGCHECK_NEEDS_GPU()                                            \
  do {                                                                  \
    if (const auto why = ::rngcheck::cuda::why_unavailable()) {         \
      if (::rngcheck::testing::gpu_is_required()) GTEST_FAIL() << *why; \
      GTEST_SKIP() << *why;                                             \
    }                                                                   \
  } while (false)

/// Expects InvalidArgument with a message that contains `words`.
#define RNGCHECK_EXPECT_REFUSED(statement, words) \
  EXPECT_THAT([&] { statement; },                 \
              ::testing::ThrowsMessage<::rngcheck::InvalidArgument>(::testing::HasSubstr(words)))
