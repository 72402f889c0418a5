#include "impl/cuda/portable_kernel.cuh"

namespace rngcheck::cuda {
namespace portable {
namespace {

template <class Element>
struct Store {
  static constexpr int kCount = Pack<Element>::kSize;
  static constexpr int kPacksPerThread = 8;

  View<Element> out;

  Access access() const { return out.template access<kCount>(); }

  __device__ void take_pack(int64_t index, const Pack<Element>& values) const {
    out.template pack<kCount>(index) = values;
  }

  template <Access kAccess>
  __device__ void take(int64_t index, Element value) const {
    out.template element<kAccess>(index) = value;
  }
};

struct Fill {
  const Tensor& out;
  const Origin& origin;
  const Execution& execution;

  template <class Transform>
  void operator()(const Transform& transform) const {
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
