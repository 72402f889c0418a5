#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class ExponentialLaw final : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override {
    return first_not_between(output, 0, std::numeric_limits<double>::max(),
                             "finite and not negative");
  }

  std::optional<Outlier> first_unlikely(const Array& output, double chance) const override {
    return first_not_likely(*this, output, {0, -std::log(chance) / rate_});
  }

  Cells cells(DType dtype) const override {
    const auto cdf = [&](double x) { return -std::expm1(-rate_ * std::max(x, 0.0)); };
    return continuous_cells({cdf, 0, 40 / rate_, 1 / rate_}, dtype);
  }

 private:
  double rate_ = positive_param(params, "rate");
};

}  // namespace

LawForm exponential_law() {
  return {.name = "exponential",
          .description = "with mean 1 / RATE",
          .params = {"rate"},
          .defaults = {"1"},
          .make = make_expectation<ExponentialLaw>};
}

}  // namespace rngcheck::contracts
