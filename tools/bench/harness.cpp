#include "tools/bench/harness.hpp"

#include <cstdint>

#include "contracts/audit.hpp"
#include "contracts/subjects/kernel_subject.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/subject.h"
#include "rngcheck/text.hpp"

namespace rngcheck::bench {
namespace {

using namespace contracts;

int fill(const rngcheck_call* call) {
  const rngcheck_tensor& out = call->outputs[0];
  const bool on_gpu = out.device.type == RNGCHECK_CUDA;
  portable::fill(
      Tensor::flat(out.data, DType::f32, call->n, on_gpu ? Device::cuda() : Device::cpu()),
      Uniform{}, Position{call->position.seed, 0, call->position.offset},
      {on_gpu ? Backend::cuda : Backend::cpu, call->stream, on_gpu ? 0 : 1});
  return 0;
}

uint64_t reserve(const rngcheck_call* call) {
  return portable::words_used(Uniform{}, DType::f32, call->n);
}

}  // namespace

HarnessTiming time_harness(Device device, int cores) {
  const rngcheck_operand out{.name = "out", .dtype = RNGCHECK_F32, .expect = "uniform"};
  const rngcheck_subject c{.name = kHarness,
                           .device = device.is_cuda() ? RNGCHECK_CUDA : RNGCHECK_CPU,
                           .outputs = &out,
                           .output_count = 1,
                           .fill = fill,
                           .reserve = reserve};
  const auto make = [&](const LoadSpec& spec) {
    return make_kernel_subject({c, kHarness, {}, {}, {out}}, spec);
  };
  const Report report = audit({.name = kHarness, .make_subject = make, .options = {.jobs = cores}});
  if (report.exit_code() != 0)
    throw Error(cat("the audit to time failed:\n", render(report, "text")));

  HarnessTiming timing{device, cores};
  HarnessTiming::Part all{"all", report.seconds};
  for (const Result& result : report.results) {
    if (result.verdict != Verdict::pass) continue;
    timing.parts.push_back(
        {result.job.contract, result.seconds, result.seconds_in_subject, result.coverage.values});
    all.seconds_in_subject += result.seconds_in_subject;
    all.values += result.coverage.values;
  }
  timing.parts.push_back(all);
  return timing;
}

}  // namespace rngcheck::bench
