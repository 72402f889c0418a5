// docs/profiles/jax.md
#include <cstdint>
#include "impl/profiles/common/op_table.hpp"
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
  uint64_t key_of(const Request& request, uint64_t seed) const override {
    if (flag_setting(request, "x64")) return seed;
    if (needs_x64(request.dtype)) refuse("JAX has no ", request.dtype, " with x64=0; use x64=1");
    return static_cast<uint32_t>(seed);
  }
};

void declare_x64(OpInfo& op) {
  op.defaults["x64"] = int64_t{needs_x64(op.dtype) ? 1 : 0};
  if (!needs_x64(op.dtype)) {
    op.flaws.push_back({"seeds", "Without jax_enable_x64, JAX drops the top half of a seed."});
  }
}

IndexedTransform bits(const Request& /*request*/) { return JaxBits{}; }

IndexedTransform uniform(const Request& request) {
  const Interval interval = interval_setting(request, request.dtype, request.dtype);
  const bool on_cpu = is_second_choice(request, "device", "gpu", "cpu");
  return JaxUniform{interval.low, interval.span, on_cpu && size_of(request.dtype) > 2};
}

void declare_uniform(OpInfo& op) {
  declare_x64(op);
  op.defaults.emplace("device", std::string("gpu"));
}

const OpTable<IndexedRule>& ops() {
  static const OpTable<IndexedRule> table = {
      {bits_op(), {DType::u8, DType::u16, DType::u32, DType::u64}, bits, declare_x64},
      {uniform_op(), float_dtypes(), uniform, declare_uniform},
  };
  return table;
}

}  // namespace

Profile jax_profile() {
  return stateless_profile<JaxGenerator, ops>(
      "jax", "jax.random of JAX 0.11 with its default, partitionable threefry2x32");
}

}  // namespace rngcheck::detail
