// From four words to the values that they yield.
#pragma once

#include <cmath>
#include <cstdint>

#include "impl/cuda/curand_transforms.cuh"
#include "impl/cuda/elements.cuh"

namespace rngcheck::cuda {

template <class Real>
struct UnitSource {
  __device__ static Pack<Real> of(uint4 w) {
    if constexpr (std::is_same_v<Real, float>) {
      return {{curand_unit(w.x), curand_unit(w.y), curand_unit(w.z), curand_unit(w.w)}};
    } else {
      return {{curand_unit(w.x, w.y), curand_unit(w.z, w.w)}};
    }
  }
};

template <class Real>
struct NormalSource {
  __device__ static Pack<Real> of(uint4 w) {
    if constexpr (std::is_same_v<Real, float>) {
      const float2 first = curand_normals(w.x, w.y);
      const float2 second = curand_normals(w.z, w.w);
      return {{first.x, first.y, second.x, second.y}};
    } else {
      const double2 both = curand_normals(w);
      return {{both.x, both.y}};
    }
  }
};

template <class Word>
struct WordSource {
  __device__ static Pack<Word> of(uint4 w) {
    if constexpr (std::is_same_v<Word, uint32_t>) {
      return {{w.x, w.y, w.z, w.w}};
    } else {
      return {{uint64_t{w.x} << 32 | w.y, uint64_t{w.z} << 32 | w.w}};
    }
  }
};

/// `transform` of each value of `Source`.
template <class Source, class Transform>
struct Lanewise {
  static constexpr int kCount = decltype(Source::of(uint4{}))::kSize;

  Transform transform;

  __device__ auto operator()(uint4 words) const {
    const auto drawn = Source::of(words);
    Pack<decltype(transform(drawn.at[0])), kCount> values;
#pragma unroll
    for (int i = 0; i < kCount; ++i) values.at[i] = transform(drawn.at[i]);
    return values;
  }
};

/// 1 if the value is below `limit`, else 0.
template <class Element, class Real>
struct IsBelow {
  Real limit;

  __device__ Element operator()(Real u) const { return u < limit ? Element(1.0F) : Element(0.0F); }
};

/// The f32 that has the same f32 values below it as `limit` has.
inline float float_limit(double limit) {
  const auto near = static_cast<float>(limit);
  return near < limit ? std::nextafter(near, INFINITY) : near;
}

}  // namespace rngcheck::cuda
