#include <cmath>

#include "contracts/laws/cdf_law.hpp"

namespace rngcheck::contracts {
namespace {

class GumbelLaw final : public CdfLaw {
 public:
  using CdfLaw::CdfLaw;

 private:
  Support support() const override { return {}; }
  Leeway leeway(DType /*dtype*/) const override { return {.magnitude = std::abs(loc_) + scale_}; }
  double exponential(double value) const { return std::exp((loc_ - value) / scale_); }
  double cdf(double value) const override { return std::exp(-exponential(value)); }
  /// A uniform of 0 is commonly raised to the least normal number, which gives -4.47 in f32.
  double lower_tail(double value) const override { return exponential(value) < 750 ? 1 : 0; }
  double upper_tail(double value) const override { return -std::expm1(-exponential(value)); }

  double loc_ = finite_param(params, "loc");
  double scale_ = positive_param(params, "scale");
};

}  // namespace

LawForm gumbel_law() {
  return {.name = "gumbel",
          .description = "LOC - SCALE * log(-log(u))",
          .params = {"loc", "scale"},
          .defaults = {"0", "1"},
          .make = make_expectation<GumbelLaw>};
}

}  // namespace rngcheck::contracts
