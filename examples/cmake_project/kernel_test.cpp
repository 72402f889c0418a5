#include <cstdint>
#include <rngcheck/gtest.hpp>
#include <rngcheck/portable.hpp>

namespace {

using rngcheck::AuditEffort;

TEST(Uniform, SourceKeepsContracts) {
  RNGCHECK_ASSERT_CONTRACTS(UNIFORM_SOURCE, {.expect = "uniform", .effort = AuditEffort::quick});
}

TEST(Uniform, ModuleKeepsItsCallsApart) {
  RNGCHECK_ASSERT_CONTRACTS(UNIFORM_MODULE,
                            {.contracts = {"offset", "disjoint"}, .effort = AuditEffort::quick});
}

// A kernel of this program, which here is built on rngcheck's own library.
int fill_noise(const rngcheck_call* call) {
  using namespace rngcheck;
  Generator generator(Device::cpu(), call->position.seed);
  generator.seek(call->position.offset);
  portable::fill(Tensor::flat(call->outputs[0].data, DType::f32, call->n), Normal{}, generator);
  return 0;
}

uint64_t reserve_noise(const rngcheck_call* call) { return (call->n + 3) / 4 * 4; }

TEST(Noise, KeepsContracts) {
  const rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32, .expect = "normal"};
  const rngcheck_subject noise = {.name = "noise",
                                  .outputs = &out,
                                  .output_count = 1,
                                  .fill = fill_noise,
                                  .reserve = reserve_noise};
  RNGCHECK_ASSERT_CONTRACTS(noise, {.effort = AuditEffort::quick});
}

}  // namespace
