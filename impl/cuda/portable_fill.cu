#include <variant>
#include "impl/cuda/portable_kernel.cuh"

namespace rngcheck::cuda {
namespace portable {
namespace {

struct Fill {
  const Tensor& out;
  const Origin& origin;
  const Execution& execution;

  template <class Transform>
  void operator()(const Transform& transform) const {
    // The 16-bit dtypes are bound by their instructions, and so is f32 where memory is as fast as
    // an H200's.
    if constexpr (std::is_same_v<Transform, detail::UniformTransform<float>>) {
      constexpr detail::UnitTransform<float> kUnit;
      if (transform.is_unit() && out.dtype == DType::f16) return as<__half>(kUnit);
      if (transform.is_unit() && out.dtype == DType::bf16) return as<__nv_bfloat16>(kUnit);
      if (transform.is_unit()) return as<float>(kUnit);
    }
    if constexpr (std::is_same_v<typename Transform::Value, float>) {
      if (out.dtype == DType::f16) return as<__half>(transform);
      if (out.dtype == DType::bf16) return as<__nv_bfloat16>(transform);
    }
    as<typename Transform::Value>(transform);
  }

  template <class Element, class Transform>
  void as(const Transform& transform) const {
    launch(Draw<Transform, Element>{transform}, Store<Element>{View<Element>(out)}, out, origin,
           execution);
  }
};

}  // namespace
}  // namespace portable

void portable_fill(const Tensor& out, const detail::FillPlan& plan, const Origin& origin,
                   const Execution& execution) {
  std::visit(portable::Fill{out, origin, execution}, plan);
}

}  // namespace rngcheck::cuda
