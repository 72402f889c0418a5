// What the calibration tests share.
#pragma once

#include <boost/math/distributions/binomial.hpp>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>

#include "contracts/model/array.hpp"

namespace rngcheck::contracts {

using Random = std::mt19937_64;

inline double unit(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

inline Array filled(int64_t n, const std::function<double(int64_t)>& value_at,
                    DType dtype = DType::f64) {
  Array array({"out", dtype, {n}});
  for (int64_t i = 0; i < n; ++i) {
    const double value = value_at(i);
    if (dtype == DType::f64) {
      std::memcpy(&array.bytes[8 * i], &value, 8);
    } else {
      array.set_value(i, value);
    }
  }
  return array;
}

/// The most rejections in `runs` that a true rate of `level` gives with any real chance.
inline double most_rejections(int runs, double level) {
  return quantile(complement(boost::math::binomial(runs, level), 1e-6));
}

}  // namespace rngcheck::contracts
