// Faults composed with the ways of hiding them. None may come out ok, and the ways alone may not
// fail a sound kernel.
#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "contracts/support/mix.hpp"
#include "property_tests/support/property.hpp"
#include "rngcheck/audit.hpp"

namespace rngcheck {
namespace {

using contracts::mix;
using testing::between;
using Call = const rngcheck_call*;
using enum AuditReport::Outcome;

enum class Fault {
  none,
  reserves_half,
  ignores_offset,
  ignores_seed,
  constant,
  few_outputs,
  repeats_within,
  seed_in_32_bits,
  seed_modulo,
  zero_is_one,
  offset_in_32_bits,
  tail_unwritten,
  throws,
};

struct Sizes {
  int64_t multiple = 1;
  int64_t least = 1;
  int64_t most = INT64_MAX;
};

constexpr auto kSizes =
    std::to_array<Sizes>({{}, {8}, {768}, {2048}, {33}, {1, 1, 100}, {1, 1000, 1000}, {1, 5000}});

struct Kernel {
  Fault fault = Fault::none;
  Sizes sizes;
  bool expects = true;
  bool has_input = false;
  /// The fault is in the second.
  bool has_two_outputs = false;
};

float value_at(Call call, Fault fault, uint64_t lane, uint64_t i) {
  uint64_t seed = call->position.seed;
  uint64_t offset = call->position.offset;
  if (fault == Fault::reserves_half) offset /= 2;
  if (fault == Fault::ignores_offset) offset = 0;
  if (fault == Fault::ignores_seed) seed = 0;
  if (fault == Fault::constant) return 0.5F;
  if (fault == Fault::few_outputs) seed = mix(mix(seed) + std::exchange(offset, 0)) % 5;
  if (fault == Fault::repeats_within) i %= 32;
  if (fault == Fault::seed_in_32_bits) seed = static_cast<uint32_t>(seed);
  if (fault == Fault::seed_modulo) seed %= 2147483647;
  if (fault == Fault::zero_is_one) seed = std::max<uint64_t>(seed, 1);
  if (fault == Fault::offset_in_32_bits) offset = static_cast<uint32_t>(offset);
  return static_cast<float>(mix(mix(mix(seed) + lane) ^ mix(offset + i)) >> 40) * 0x1p-24F;
}

int fill(Call call) {
  const auto& kernel = *static_cast<const Kernel*>(call->user);
  const auto [multiple, least, most] = kernel.sizes;
  if (call->n % multiple != 0 || call->n < least || call->n > most) return RNGCHECK_UNSUPPORTED;
  if (kernel.fault == Fault::throws && call->n > 50) throw std::runtime_error("too many");
  const int last = kernel.has_two_outputs ? 1 : 0;
  for (int output = 0; output <= last; ++output) {
    const Fault fault = output == last ? kernel.fault : Fault::none;
    for (int64_t i = 0; i < call->n - int{fault == Fault::tail_unwritten}; ++i) {
      const float scale = kernel.has_input ? static_cast<float*>(call->inputs[0].data)[i] : 1;
      static_cast<float*>(call->outputs[output].data)[i] = scale * value_at(call, fault, output, i);
    }
  }
  return 0;
}

AuditReport audit_of(const Kernel& kernel, const AuditOptions& options) {
  const char* const law = kernel.expects ? "uniform" : nullptr;
  const rngcheck_operand input = {.name = "scale", .dtype = RNGCHECK_F32};
  const std::array<rngcheck_operand, 2> outputs = {
      {{.name = "first", .dtype = RNGCHECK_F32, .expect = law},
       {.name = "second", .dtype = RNGCHECK_F32, .expect = law}}};
  return audit({.name = "composed",
                .inputs = &input,
                .input_count = kernel.has_input ? 1 : 0,
                .outputs = outputs.data(),
                .output_count = kernel.has_two_outputs ? 2 : 1,
                .fill = fill,
                .reserve = [](Call call) -> uint64_t { return call->n; },
                .user = &kernel},
               options);
}

bool coin() { return *between(0, 1) == 1; }

Kernel some_kernel(Fault fault) {
  Kernel kernel{fault, kSizes.at(*between(0, std::ssize(kSizes) - 1)), coin(), coin(), coin()};
  // With no law, an output that is constant beside a random one may be meant to be.
  if (fault == Fault::constant && kernel.has_two_outputs) kernel.expects = true;
  return kernel;
}

AuditOptions some_options() {
  AuditOptions options{.effort = AuditEffort::quick};
  options.seed = *between(0, 1000);
  if (*between(0, 3) == 0) options.budget = *rc::gen::element(1e-6, 0.003, 0.03, 0.2);
  return options;
}

class Hiding : public ::testing::TestWithParam<int> {};

TEST_P(Hiding, NoWayMakesAFaultOk) {
  const auto fault = static_cast<Fault>(GetParam());
  const auto property = [&] {
    const Kernel kernel = some_kernel(fault);
    AuditOptions options = some_options();
    // A listing may excuse only a wrong result of its own contract.
    if (coin()) options.known_contracts[fault == Fault::throws ? "disjoint" : "restore"] = "listed";
    if (fault == Fault::throws && coin()) options.contracts = {"disjoint"};
    const AuditReport report = audit_of(kernel, options);
    RC_LOG() << report.text;
    RC_ASSERT(report.outcome != held);
    RC_ASSERT(options.budget.has_value() || report.outcome == broken);
  };
  testing::for_all(4, property, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Composed, Hiding,
                         ::testing::Range(1, static_cast<int>(Fault::throws) + 1));

TEST(HidingAlone, NoWayFailsASoundKernel) {
  testing::for_all(12, [] {
    const AuditOptions options = some_options();
    const AuditReport report = audit_of(some_kernel(Fault::none), options);
    RC_LOG() << report.text;
    RC_ASSERT(report.outcome == held || (options.budget && report.outcome == nothing_ran));
  });
}

nlohmann::json result_of(const Kernel& kernel, const char* contract) {
  AuditOptions options{.contracts = {contract}, .effort = AuditEffort::quick};
  options.format = "json";
  return nlohmann::json::parse(audit_of(kernel, options).text).at("results").at(0);
}

TEST(Undecided, TrialsOfOneElementAreNoPass) {
  for (const char* contract : {"determinism", "memory", "disjoint", "independent"}) {
    const nlohmann::json result = result_of({.sizes = {1, 1, 1}}, contract);
    EXPECT_EQ(result["verdict"], "skip") << result;
    EXPECT_EQ(result["undecided"], true) << result;
  }
}

TEST(Undecided, IsNotWhatDoesNotApply) {
  EXPECT_EQ(result_of({}, "backward")["undecided"], false);
  EXPECT_EQ(result_of({.fault = Fault::constant}, "disjoint")["undecided"], true);
}

}  // namespace
}  // namespace rngcheck
