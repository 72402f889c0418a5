// docs/profiles/jax.md
#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/stateless_generator.hpp"
#include "impl/profiles/profiles.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

bool needs_x64(DType dtype) { return size_of(dtype) == 8; }

class JaxGenerator final : public StatelessGenerator {
 public:
  using StatelessGenerator::StatelessGenerator;

 private:
  IndexedTransform transform_of(const Request& request) const override {
    if (request.op == "bits") return JaxBits{};
    const Interval interval = interval_setting(request, request.dtype, request.dtype);
    const bool on_cpu = is_second_choice(request, "device", "gpu", "cpu");
    return JaxUniform{interval.low, interval.span, on_cpu && size_of(request.dtype) > 2};
  }

  uint64_t key_of(const Request& request, uint64_t seed) const override {
    if (flag_setting(request, "x64")) return seed;
    if (needs_x64(request.dtype)) refuse("JAX has no ", request.dtype, " with x64=0; use x64=1");
    return static_cast<uint32_t>(seed);
  }
};

OpInfo with_x64(OpInfo op) {
  op.defaults["x64"] = int64_t{needs_x64(op.dtype) ? 1 : 0};
  if (!needs_x64(op.dtype)) {
    op.flaws.push_back({"seeds", "Without jax_enable_x64, JAX drops the top half of a seed."});
  }
  return op;
}

}  // namespace

Profile jax_profile() {
  std::vector<OpInfo> ops;
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::u64}) {
    ops.push_back(with_x64(counter_op("bits", dtype, {}, {}, Evidence::real_run)));
  }
  for (const DType dtype : kFloatDTypes) {
    ops.push_back(with_x64(counter_uniform_op(dtype, Evidence::real_run)));
    ops.back().defaults.emplace("device", std::string("gpu"));
  }
  return stateless_profile<JaxGenerator>(
      "jax", "jax.random of JAX 0.11 with its default, partitionable threefry2x32", std::move(ops));
}

}  // namespace rngcheck::detail
