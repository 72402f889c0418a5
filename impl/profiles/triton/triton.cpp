// docs/profiles/triton.md
#include "impl/profiles/common/op_infos.hpp"
#include "impl/profiles/common/settings.hpp"
#include "impl/profiles/common/stateless_generator.hpp"
#include "impl/profiles/profiles.hpp"

namespace rngcheck::detail {
namespace {

class TritonGenerator final : public StatelessGenerator {
 public:
  using StatelessGenerator::StatelessGenerator;

 private:
  IndexedTransform transform_of(const Request& request) const override {
    if (request.op == "bits") return TritonBits{};
    if (request.op == "uniform") {
      const Interval interval = interval_setting(request, DType::f32, DType::f32);
      return TritonUniform{interval.low, interval.span};
    }
    const ScaledNormal normal = normal_setting(request, DType::f32);
    return TritonNormal{normal.mean, normal.std};
  }
};

}  // namespace

Profile triton_profile() {
  return stateless_profile<TritonGenerator>(
      "triton", "tl.randint, tl.rand and tl.randn of Triton 3.6",
      {counter_op("bits", DType::u32, {}, {}, Evidence::real_run),
       counter_uniform_op(DType::f32, Evidence::real_run),
       counter_normal_op(DType::f32, Evidence::real_run)});
}

}  // namespace rngcheck::detail
