#include "impl/profiles/mxnet/mxnet.hpp"

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

float read(const Request& request, std::string_view name) {
  return mxnet_parameter(real_param(request.params, name), name);
}

MxnetDraw bits(const Request& /*request*/) { return {}; }

MxnetDraw uniform(const Request& request) {
  const Interval nearest = interval_setting(request, DType::f32, DType::f32);
  const float low = read(request, "low");
  const float high = read(request, "high");
  if (high < low || !std::isfinite(high - low)) {
    refuse("MXNet reads the range from ", nearest.low, " to ", nearest.high, " as from ",
           double{low}, " to ", double{high}, ", which is reversed or too wide; move the bounds");
  }
  return {MxnetDraw::Kind::uniform, request.dtype, high - low, low};
}

void declare_uniform(OpInfo& op) {
  // Between bounds of f32, an f64 rounds up to `high` too rarely to be seen.
  if (op.dtype != DType::f64) declare_reaches_high(op);
}

MxnetDraw normal(const Request& request) {
  if (normal_setting(request, DType::f32).std == 0)
    refuse("MXNet needs a std above 0 in f32, not ", real_param(request.params, "std"));
  return {MxnetDraw::Kind::normal, request.dtype, read(request, "std"), read(request, "mean")};
}

using Rule = MxnetDraw (*)(const Request&);

const OpTable<Rule>& ops() {
  using enum DType;
  static const OpTable<Rule> table = {
      {bits_op(), {u32}, bits},
      {uniform_op(), {f16, f32, f64}, uniform, declare_uniform},
      {normal_op(), {f16, f32, f64}, normal},
  };
  return table;
}

}  // namespace

uint32_t mxnet_key(uint64_t seed, uint32_t pool) {
  return static_cast<uint32_t>(seed) * 127 + pool * 16;
}

MxnetDraw mxnet_draw(const Request& request) {
  const DefaultFloatEnvironment environment;
  return rule_for(ops(), request)(request);
}

std::vector<OpInfo> mxnet_ops(int64_t pool_states, const Flaw& seeds) {
  return declared_ops(ops(), [&](OpInfo& op) {
    op.evidence = Evidence::published_values;
    op.flaws = {seeds};
    op.edge_sizes = {kMxnetDrawsPerState, 3 * kMxnetDrawsPerState,
                     pool_states * kMxnetDrawsPerState, pool_states * kMxnetDrawsPerState + 1};
  });
}

}  // namespace rngcheck::detail
