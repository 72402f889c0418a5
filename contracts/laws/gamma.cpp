#include <algorithm>
#include <cmath>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/statistics/special.hpp"

namespace rngcheck::contracts {
namespace {

class GammaLaw final : public CdfLaw {
 public:
  using CdfLaw::CdfLaw;

 private:
  static constexpr double kWide = 1e7;

  Support support() const override { return {.low = 0}; }
  /// It underflows before it is scaled.
  Leeway leeway(DType /*dtype*/) const override { return {.underflow = std::max(scale_, 1.0)}; }

  /// Wilson and Hilferty's: the cube root of a wide gamma is normal to within 1e-9.
  double deviate(double value) const {
    return (std::cbrt(value / scale_ / shape_) - 1 + 1 / (9 * shape_)) * 3 * std::sqrt(shape_);
  }
  double standard(double value) const { return std::min(value / scale_, 1e12); }

  double cdf(double value) const override {
    return shape_ < kWide ? lower_gamma(shape_, standard(value)) : normal_cdf(deviate(value));
  }
  double lower_tail(double value) const override { return shape_ < 4 ? 1 : cdf(value); }
  double upper_tail(double value) const override {
    return shape_ < kWide ? upper_gamma(shape_, standard(value)) : normal_cdf(-deviate(value));
  }

  double shape_ = positive_param(params, "shape");
  double scale_ = positive_param(params, "scale");
};

}  // namespace

LawForm gamma_law() {
  return {.name = "gamma",
          .description = "with mean SHAPE times SCALE",
          .params = {"shape", "scale"},
          .defaults = {"1"},
          .make = make_expectation<GammaLaw>};
}

}  // namespace rngcheck::contracts
