#include <cmath>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/statistics/special.hpp"

namespace rngcheck::contracts {
namespace {

class LognormalLaw final : public CdfLaw {
 public:
  using CdfLaw::CdfLaw;

 private:
  Support support() const override { return {.low = 0}; }
  /// An error in the exponent is a relative one in the value.
  Leeway leeway(DType /*dtype*/) const override { return {.gain = 1 + std::abs(mu_) + 6 * sigma_}; }
  double deviate(double value) const { return (std::log(value) - mu_) / sigma_; }
  double cdf(double value) const override { return normal_cdf(deviate(value)); }
  double upper_tail(double value) const override { return normal_cdf(-deviate(value)); }

  double mu_ = finite_param(params, "mu");
  double sigma_ = positive_param(params, "sigma");
};

}  // namespace

LawForm lognormal_law() {
  return {.name = "lognormal",
          .description = "its logarithm is normal:MU:SIGMA",
          .params = {"mu", "sigma"},
          .defaults = {"0", "1"},
          .make = make_expectation<LognormalLaw>};
}

}  // namespace rngcheck::contracts
