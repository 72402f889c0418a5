// docs/profiles/triton.md
#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/stateless_generator.hpp"
#include "impl/profiles/profiles.hpp"

namespace rngcheck::detail {
namespace {

IndexedTransform bits(const Request& /*request*/) { return TritonBits{}; }

IndexedTransform uniform(const Request& request) {
  const Interval interval = interval_setting(request, DType::f32, DType::f32);
  return TritonUniform{interval.low, interval.span};
}

IndexedTransform normal(const Request& request) {
  const ScaledNormal setting = normal_setting(request, DType::f32);
  return TritonNormal{setting.mean, setting.std};
}

const OpTable<IndexedRule>& ops() {
  static const OpTable<IndexedRule> table = {
      {bits_op(), {DType::u32}, bits},
      {uniform_op(), {DType::f32}, uniform},
      {normal_op(), {DType::f32}, normal},
  };
  return table;
}

}  // namespace

Profile triton_profile() {
  return stateless_profile<StatelessGenerator, ops>(
      "triton", "tl.randint, tl.rand and tl.randn of Triton 3.6");
}

}  // namespace rngcheck::detail
