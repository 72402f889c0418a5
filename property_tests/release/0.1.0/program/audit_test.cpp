// The audit through the installed headers. FIXTURES is the folder above this one.
#include <gtest/gtest-spi.h>

#include "../kernels/stream.h"
#include "rngcheck/audit.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/gtest.hpp"

namespace {

using rngcheck::AuditEffort;
using rngcheck::AuditOptions;
using rngcheck::AuditReport;
using Outcome = AuditReport::Outcome;

constexpr const char* kSource = FIXTURES "/kernels/short_form.c";
constexpr const char* kStore = FIXTURES "/kernel_store";
constexpr const char* kKnown = FIXTURES "/known.txt";

int fill(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i) {
    static_cast<float*>(call->outputs[0].data)[i] =
        unit(stream_word(call->position.seed, 0, call->position.offset + i));
  }
  return 0;
}

uint64_t reserve(const rngcheck_call* call) { return whole_blocks(call->n); }
uint64_t reserve_too_few(const rngcheck_call* /*call*/) { return 4; }

const rngcheck_operand kOut = {"out", RNGCHECK_F32};
const rngcheck_subject kSound = {
    .name = "short_form", .outputs = &kOut, .output_count = 1, .fill = fill, .reserve = reserve};
const rngcheck_subject kFaulty = {"faulty", RNGCHECK_CPU, nullptr, 0,    nullptr,
                                  0,        &kOut,        1,       fill, reserve_too_few};

Outcome quickly(const rngcheck_subject& subject, const char* contract, AuditOptions options = {}) {
  options.contracts = {contract};
  options.effort = AuditEffort::quick;
  return rngcheck::audit(subject, options).outcome;
}

TEST(ReleasedProgram, AuditOptionsByPlaceAndByName) {
  const AuditOptions by_place{"e",   "l", "s", "k", {"c"}, {"r"}, true, AuditEffort::thorough,
                              {"f"}, 3};
  const AuditOptions by_name{.expect = "e",
                             .like = "l",
                             .store = "s",
                             .known = "k",
                             .contracts = {"c"},
                             .require = {"r"},
                             .require_gpu = true,
                             .effort = AuditEffort::thorough,
                             .compiler_flags = {"f"},
                             .timeout = 3};
  for (const AuditOptions& options : {by_place, by_name}) {
    EXPECT_EQ(options.expect + options.like + options.store + options.known +
                  options.contracts.at(0) + options.require.at(0) + options.compiler_flags.at(0),
              "elskcrf");
    EXPECT_TRUE(options.require_gpu && options.effort == AuditEffort::thorough);
    EXPECT_EQ(options.timeout, 3);
  }
  const AuditOptions usual;
  EXPECT_TRUE(!usual.require_gpu && usual.effort == AuditEffort::standard && usual.timeout == 20);
}

TEST(ReleasedProgram, AuditReportHasTwoMembers) {
  const auto [outcome, text] =
      rngcheck::audit(kFaulty, {.contracts = {"disjoint"}, .effort = AuditEffort::quick});
  EXPECT_EQ(outcome, Outcome::broken);
  EXPECT_NE(text.find("faulty: disjoint"), std::string::npos) << text;
  const AuditReport by_place{Outcome::held, "fine"};
  const AuditReport by_name{.outcome = Outcome::nothing_ran, .text = by_place.text};
  EXPECT_EQ(by_name.text, "fine");
}

TEST(ReleasedProgram, AuditsASubjectAsItsOptionsSay) {
  EXPECT_EQ(quickly(kSound, "distribution"), Outcome::nothing_ran);
  EXPECT_EQ(quickly(kSound, "distribution", {.expect = "uniform"}), Outcome::held);
  EXPECT_EQ(quickly(kSound, "distribution", {.expect = "normal"}), Outcome::broken);
  EXPECT_EQ(quickly(kSound, "agreement", {.like = "portable:uniform"}), Outcome::held);
  EXPECT_EQ(quickly(kSound, "agreement", {.like = "triton:uniform"}), Outcome::broken);
  EXPECT_EQ(quickly(kSound, "golden", {.store = kStore}), Outcome::held);
  EXPECT_EQ(quickly(kFaulty, "disjoint", {.known = kKnown}), Outcome::held);
  EXPECT_EQ(quickly(kSound, "memory", {.require = {"backward"}}), Outcome::broken);
  EXPECT_EQ(quickly(kSound, "memory", {.require_gpu = true}), Outcome::held);
  EXPECT_THROW(quickly(kSound, "no-such-contract"), rngcheck::InvalidArgument);
  // An audit with no options takes seconds, unless the subject is refused first.
  EXPECT_THROW(rngcheck::audit(rngcheck_subject{}), rngcheck::InvalidArgument);
}

TEST(ReleasedProgram, AuditsAFile) {
  AuditOptions options{.contracts = {"disjoint"}, .effort = AuditEffort::quick, .timeout = 60};
  EXPECT_EQ(rngcheck::audit(std::filesystem::path(kSource), options).outcome, Outcome::held);
  options.compiler_flags = {"-DRESERVES_HALF"};
  EXPECT_EQ(rngcheck::audit(kSource, options).outcome, Outcome::broken);
  EXPECT_THROW(rngcheck::audit(FIXTURES "/missing.c"), rngcheck::InvalidArgument);
  EXPECT_TRUE(std::filesystem::is_regular_file(RNGCHECK_PROGRAM));
}

void assert_disjoint(const rngcheck_subject& subject) {
  RNGCHECK_ASSERT_CONTRACTS(subject, {.contracts = {"disjoint"}, .effort = AuditEffort::quick});
}

TEST(ReleasedProgram, AssertsContracts) {
  assert_disjoint(kSound);
  EXPECT_FALSE(IsSkipped());
  EXPECT_FATAL_FAILURE(assert_disjoint(kFaulty), "faulty: disjoint");
}

}  // namespace
