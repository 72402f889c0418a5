#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"

/// Without a GPU the test is skipped, or fails if RNGCHECK_REQUIRE_GPU is set.
#define RNGCHECK_NEEDS_GPU()                                                    \
  do {                                                                          \
    if (const auto why = ::rngcheck::cuda::why_unavailable()) {                 \
      if (std::getenv("RNGCHECK_REQUIRE_GPU") != nullptr) GTEST_FAIL() << *why; \
      GTEST_SKIP() << *why;                                                     \
    }                                                                           \
  } while (false)

/// Expects InvalidArgument with a message that contains `words`.
#define RNGCHECK_EXPECT_REFUSED(statement, words) \
  EXPECT_THAT([&] { statement; },                 \
              ::testing::ThrowsMessage<::rngcheck::InvalidArgument>(::testing::HasSubstr(words)))
