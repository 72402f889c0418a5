#include <cmath>
#include <cstdint>
#include <vector>

#include "property_tests/library/counter_profiles.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

struct BadCall {
  const char* profile;
  const char* op;
  DType dtype;
  Params params;
  const char* message;
};

std::vector<BadCall> bad_calls() {
  using enum DType;
  const char* torch = "torch-cuda";
  const char* paddle = "paddle-cuda";
  std::vector<BadCall> calls = {
      {torch, "uniform", f16, {{"low", 1}, {"high", 1.0001}}, "is empty"},
      {torch, "uniform", f16, {{"low", -4e4}, {"high", 4e4}}, "overflows f16"},
      {torch, "normal", f16, {{"std", 1e4}}, "overflows f16"},
      {torch, "exponential", f32, {{"rate", 0}}, "rate must be above 0"},
      {torch, "exponential", f32, {{"rate", 1e39}}, "finite in f32"},
      {torch, "exponential", f32, {{"rate", 1e-60}}, "overflows f32"},
      {torch, "exponential", f16, {{"rate", 1e-4}}, "overflows f16"},
      {torch, "randint", i64, {{"low", 3}, {"high", 3}}, "is empty"},
      {torch, "randint", i32, {{"high", (int64_t{1} << 31) + 1}}, "overflows i32"},
      {torch, "randint", i32, {{"low", int64_t{INT32_MIN} - 1}}, "overflows i32"},
      {paddle, "uniform", f64, {{"high", 1e39}}, "overflows f32"},
      {paddle, "uniform", f64, {{"rule", "c"}}, "rule"},
      {paddle, "normal", f32, {{"seed", int64_t{1} << 31}}, "not 2147483648"},
      {paddle, "truncated-normal", f32, {{"std", 0}}, "std must be above 0"},
      {paddle, "truncated-normal", f32, {{"low", 2}}, "is empty"},
      {paddle, "truncated-normal", f32, {{"low", 8}, {"high", 9}}, "no mass"},
      {paddle, "dropout", f32, {{"mode", "upscale"}}, "upscale_in_train"},
      {paddle, "dropout", f32, {{"is_test", 2}}, "is_test must be 0 or 1"},
      {"jax", "bits", u64, {{"x64", 0}}, "use x64=1"},
  };
  for (const char* profile : {torch, paddle, "triton", "jax"}) {
    calls.push_back({profile, "uniform", f32, {{"low", 1}}, "is empty"});
    calls.push_back({profile, "uniform", f32, {{"low", std::nan("")}}, "must be a number"});
    calls.push_back({profile, "uniform", f32, {{"low", -3e38}, {"high", 3e38}}, "overflows f32"});
  }
  for (const char* profile : {torch, paddle, "triton"}) {
    calls.push_back({profile, "normal", f32, {{"std", -1}}, "std must be 0 or more"});
    calls.push_back({profile, "normal", f32, {{"mean", HUGE_VAL}}, "overflows f32"});
  }
  for (const char* profile : {torch, paddle}) {
    calls.push_back({profile, "bernoulli", u8, {{"p", 1.5}}, "p must be from 0 to 1"});
    calls.push_back({profile, "dropout", f32, {{"p", -0.1}}, "p must be from 0 to 1"});
  }
  return calls;
}

TEST(CounterProfiles, BadParametersAreRefusedAndChangeNothing) {
  for (const BadCall& call : bad_calls()) {
    SCOPED_TRACE(cat(call.profile, ':', call.op, ':', call.dtype));
    const auto generator = generator_at(call.profile, kH100, 3, 8);
    const auto before = generator->save();
    RNGCHECK_EXPECT_REFUSED(draw(*generator, {call.op, call.dtype, 5, call.params}), call.message);
    EXPECT_EQ(generator->save(), before);
  }
}

TEST(CounterProfiles, ACallStaysBelow2To64AndAPartWithinItsCall) {
  const Request request{"uniform", DType::f32, 16};
  for (const char* profile : {"torch-cuda", "paddle-cuda", "triton", "jax"}) {
    SCOPED_TRACE(profile);
    const auto generator = generator_at(profile, kH100, 3, UINT64_MAX - 3);
    RNGCHECK_EXPECT_REFUSED(draw(*generator, request), "would pass 2^64");
    EXPECT_EQ(generator->offset(), UINT64_MAX - 3);
    generator->seek(0);
    RNGCHECK_EXPECT_REFUSED(draw_part(*generator, request, 16, 1), "outside a call of 16");
  }
}

}  // namespace
}  // namespace rngcheck::testing
