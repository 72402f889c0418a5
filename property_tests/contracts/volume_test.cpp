// Whole contracts with their statistics on a GPU.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "contracts/checks/registry.hpp"
#include "contracts/device/memory.hpp"
#include "contracts/run/runner.hpp"
#include "contracts/subjects/builtin.hpp"
#include "contracts/subjects/kernel_subject.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::contracts {
namespace {

Result run_on_gpu(const Subject& subject, const char* contract, const JobOptions& options = {}) {
  return run_job(find_contract(contract), {subject, Backend::cuda}, options);
}

TEST(VolumeOnGpu, SoundF32CodePassesOnBillionsOfValues) {
  RNGCHECK_NEEDS_GPU();
  int tried = 0;
  for (const auto& subject : builtin_subjects()) {
    const std::string& name = subject->info.name;
    // A categorical's dtype is that of its weights, and its output is no f32.
    if (!name.ends_with(":f32") || subject->info.per_row ||
        !(name.starts_with("portable:") || name == "curand-philox:normal:f32"))
      continue;
    for (const char* contract : {"range", "distribution"}) {
      const Result result = run_on_gpu(*subject, contract, {.threads = 4});
      EXPECT_EQ(result.verdict, Verdict::pass)
          << name << ' ' << contract << ": " << result.failure.value_or(Failure{}).seen;
      EXPECT_GT(result.coverage.values, 1 << 27) << name << ' ' << contract;
    }
    ++tried;
  }
  EXPECT_GE(tried, 5);
}

/// `portable`'s uniform or mask, which reserves too little from `short_from` elements on.
struct Kernel {
  bool is_mask;
  int64_t short_from;

  Law law() const { return is_mask ? Law(Bernoulli{0.3}) : Law(Uniform{}); }
  DType dtype() const { return is_mask ? DType::u8 : DType::f32; }

  std::shared_ptr<const Subject> subject(const char* expect) const {
    const rngcheck_operand out{
        .name = "out",
        .dtype = is_mask ? rngcheck_dtype RNGCHECK_U8 : rngcheck_dtype RNGCHECK_F32,
        .expect = expect};
    const auto fill = [](const rngcheck_call* call) {
      const auto& own = *static_cast<const Kernel*>(call->user);
      portable::fill(Tensor::flat(call->outputs[0].data, own.dtype(), call->n, Device::cuda()),
                     own.law(), Position{call->position.seed, 0, call->position.offset},
                     {Backend::cuda, call->stream});
      return 0;
    };
    const auto reserve = [](const rngcheck_call* call) {
      const auto& own = *static_cast<const Kernel*>(call->user);
      return portable::words_used(own.law(), own.dtype(),
                                  call->n < own.short_from ? call->n : call->n / 2);
    };
    const rngcheck_subject c{
        .name = "k", .device = RNGCHECK_CUDA, .fill = fill, .reserve = reserve, .user = this};
    return make_kernel_subject({c, "k", {}, {}, {out}}, {});
  }
};

/// Whether it failed. Batches, recycled memory and the GPU's statistics must change no word.
bool fails_alike(const Subject& subject, const char* contract, const std::string& trial) {
  const auto words_of = [&](bool may_use_gpu) {
    const Result result = run_on_gpu(
        subject, contract, {.may_use_gpu = may_use_gpu, .only = parse_trial(split(trial, ' '))});
    const Failure failure = result.failure.value_or(Failure{});
    return std::tuple(result.verdict, failure.seen, failure.counts, result.coverage.values);
  };
  const auto on_host = words_of(false);
  EXPECT_EQ(words_of(true), on_host) << contract << ' ' << trial;
  EXPECT_NE(std::get<0>(on_host), Verdict::skip) << contract << ' ' << trial;
  return std::get<0>(on_host) == Verdict::fail;
}

TEST(VolumeOnGpu, ContractsSayTheSameAsOnTheHost) {
  RNGCHECK_NEEDS_GPU();
  for (const bool is_mask : {false, true}) {
    const Kernel sound{is_mask, INT64_MAX};
    const Kernel faulty{is_mask, 100};
    const char* const right = is_mask ? "bernoulli:0.3" : "uniform";
    const char* const wrong = is_mask ? "bernoulli:0" : "uniform:0:0.999";
    for (const char* shape : {"shape=1027 seed=5", "shape=20001 seed=6"}) {
      for (const char* more : {"", " earlier=3", " test=later:2", " test=next-of:64"})
        EXPECT_FALSE(fails_alike(*sound.subject(right), "disjoint", cat(shape, more)));
      EXPECT_TRUE(fails_alike(*faulty.subject(right), "disjoint", shape));
      for (const char* contract : {"range", "distribution"}) {
        for (const char* calls : {" test=calls:300", " test=bulk:300"}) {
          EXPECT_FALSE(fails_alike(*sound.subject(right), contract, cat(shape, calls)));
          EXPECT_TRUE(fails_alike(*sound.subject(wrong), contract, cat(shape, calls)));
        }
      }
    }
  }
}

TEST(VolumeOnGpu, ANearlyFullDeviceKeepsMostOfWhatIsFreeAndGetsAllBack) {
  RNGCHECK_NEEDS_GPU();
  const Kernel sound{false, INT64_MAX};
  const auto subject = sound.subject("uniform");
  run_on_gpu(*subject, "independent", {.effort = Effort::quick});  // Loads the code.
  for (const size_t left : {size_t{600} << 20, size_t{150} << 20}) {
    device::release();
    const cuda::Handle model = cuda::allocate(cuda::free_memory(0) - left, 0);
    for (const char* contract : {"independent", "distribution"})
      EXPECT_EQ(run_on_gpu(*subject, contract, {.threads = 4}).verdict, Verdict::pass) << left;
    EXPECT_LE(device::room(), left / 4);
    device::release();
    EXPECT_GT(cuda::free_memory(0), left - (size_t{64} << 20));
  }
  device::release();
}

}  // namespace
}  // namespace rngcheck::contracts
