#include <optional>
#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class BernoulliLaw final : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override {
    const double low = p_ == 1 ? 1 : 0;
    const double high = p_ == 0 ? 0 : 1;
    return first_unless(output, low == high ? cat(low) : "0 or 1",
                        [=](double value) { return (value == low) | (value == high); });
  }

  Cells cells(DType /*dtype*/) const override { return mask_cells(1 - p_); }

 private:
  double p_ = probability_param(params, "p");
};

}  // namespace

LawForm bernoulli_law() {
  return {.name = "bernoulli",
          .description = "1 with probability P, else 0",
          .params = {"p"},
          .make = make_expectation<BernoulliLaw>};
}

}  // namespace rngcheck::contracts
