// The audit as a GoogleTest assertion. Link rngcheck::testing and GoogleTest.
//
//   TEST(Dropout, KeepsContracts) {
//     RNGCHECK_ASSERT_CONTRACTS("dropout.cu", {.expect = "dropout:0.1"});
//   }
#pragma once

#include <gtest/gtest.h>

#include "rngcheck/audit.hpp"

/// Takes the arguments of rngcheck::audit. Fails the test with the report if a contract is broken,
/// and skips it if nothing could run or too little was decided.
#define RNGCHECK_ASSERT_CONTRACTS(...)                                              \
  do {                                                                              \
    const ::rngcheck::AuditReport rngcheck_report = ::rngcheck::audit(__VA_ARGS__); \
    if (rngcheck_report.outcome == ::rngcheck::AuditReport::Outcome::nothing_ran) { \
      GTEST_SKIP() << rngcheck_report.text;                                         \
    }                                                                               \
    if (rngcheck_report.outcome == ::rngcheck::AuditReport::Outcome::broken) {      \
      GTEST_FAIL() << rngcheck_report.text;                                         \
    }                                                                               \
  } while (false)
