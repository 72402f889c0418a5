#include <cmath>
#include <string>
#include <utility>

#include "contracts/laws/cdf_law.hpp"

namespace rngcheck::contracts {
namespace {

class GeometricLaw final : public CdfLaw {
 public:
  GeometricLaw(std::string law, Params values) : CdfLaw(std::move(law), std::move(values)) {
    if (p_ < 1e-15) refuse("the expected p must be from 1e-15 to 1, not ", p_);
  }

 private:
  Support support() const override {
    return p_ == 1 ? Support{1, 1, true} : Support{.low = 1, .is_discrete = true};
  }
  double cdf(double value) const override { return -std::expm1(value * std::log1p(-p_)); }
  double lower_tail(double /*value*/) const override { return 1; }
  double upper_tail(double value) const override { return std::exp((value - 1) * std::log1p(-p_)); }

  double p_ = probability_param(params, "p");
};

}  // namespace

LawForm geometric_law() {
  return {.name = "geometric",
          .description = "the tries up to the first success, from 1 on, each with probability P",
          .params = {"p"},
          .make = make_expectation<GeometricLaw>};
}

}  // namespace rngcheck::contracts
