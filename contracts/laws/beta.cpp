#include <algorithm>
#include <string>
#include <utility>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/statistics/special.hpp"

namespace rngcheck::contracts {
namespace {

class BetaLaw final : public CdfLaw {
 public:
  BetaLaw(std::string law, Params values) : CdfLaw(std::move(law), std::move(values)) {
    if (std::max(a_, b_) > 1e9) refuse("the expected a and b must be at most 1e9");
  }

 private:
  Support support() const override { return {0, 1}; }
  /// It is a ratio of gammas, and one of those underflows first.
  Leeway leeway(DType /*dtype*/) const override { return {.underflow = 1 << 10}; }
  double cdf(double value) const override { return lower_beta(a_, b_, value); }
  double lower_tail(double value) const override { return a_ < 4 ? 1 : cdf(value); }
  double upper_tail(double value) const override { return b_ < 4 ? 1 : upper_beta(a_, b_, value); }

  double a_ = positive_param(params, "a");
  double b_ = positive_param(params, "b");
};

}  // namespace

LawForm beta_law() {
  return {.name = "beta",
          .description = "in [0, 1], with mean A / (A + B)",
          .params = {"a", "b"},
          .make = make_expectation<BetaLaw>};
}

}  // namespace rngcheck::contracts
