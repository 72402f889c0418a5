#include "impl/profiles/mxnet/mxnet.hpp"

#include <cmath>

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/common/reaches_high.hpp"
#include "impl/profiles/common/settings.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {

uint32_t mxnet_key(uint64_t seed, uint32_t pool) {
  return static_cast<uint32_t>(seed) * 127 + pool * 16;
}

MxnetDraw mxnet_draw(const Request& request) {
  const DefaultFloatEnvironment environment;
  const auto read = [&](std::string_view name) {
    return mxnet_parameter(real_param(request.params, name), name);
  };
  if (request.op == "bits") return {};
  if (request.op == "uniform") {
    const Interval nearest = interval_setting(request, DType::f32, DType::f32);
    const float low = read("low");
    const float high = read("high");
    if (high < low || !std::isfinite(high - low)) {
      refuse("MXNet reads the range from ", nearest.low, " to ", nearest.high, " as from ",
             double{low}, " to ", double{high}, ", which is reversed or too wide; move the bounds");
    }
    return {MxnetDraw::Kind::uniform, request.dtype, high - low, low};
  }
  if (normal_setting(request, DType::f32).std == 0)
    refuse("MXNet needs a std above 0 in f32, not ", real_param(request.params, "std"));
  return {MxnetDraw::Kind::normal, request.dtype, read("std"), read("mean")};
}

std::vector<OpInfo> mxnet_ops(int64_t pool_states, const Flaw& seeds) {
  constexpr Evidence kEvidence = Evidence::published_values;
  constexpr std::array kFloats = {DType::f16, DType::f32, DType::f64};
  std::vector<OpInfo> ops = {counter_op("bits", DType::u32, {}, {}, kEvidence)};
  for (const DType dtype : kFloats) {
    ops.push_back(counter_uniform_op(dtype, kEvidence));
    // Between bounds of f32, an f64 rounds up to `high` too rarely to be seen.
    if (dtype != DType::f64) declare_reaches_high(ops.back());
  }
  for (const DType dtype : kFloats) ops.push_back(counter_normal_op(dtype, kEvidence));
  for (OpInfo& op : ops) {
    op.flaws.push_back(seeds);
    op.edge_sizes = {kMxnetDrawsPerState, 3 * kMxnetDrawsPerState,
                     pool_states * kMxnetDrawsPerState, pool_states * kMxnetDrawsPerState + 1};
  }
  return ops;
}

}  // namespace rngcheck::detail
