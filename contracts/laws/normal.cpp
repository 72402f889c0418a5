#include <cmath>
#include <optional>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class NormalLaw final : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override {
    return first_not_finite(output);
  }

  std::optional<Outlier> first_unlikely(const Array& output, double chance) const override {
    return first_not_likely(*this, output,
                            likely_normals(mean_, deviation_, -INFINITY, INFINITY, chance));
  }

  Cells cells(DType dtype) const override {
    return continuous_cells(normal_between(mean_, deviation_, -INFINITY, INFINITY), dtype);
  }

 private:
  double mean_ = finite_param(params, "mean");
  double deviation_ = positive_param(params, "std");
};

}  // namespace

LawForm normal_law() {
  return {.name = "normal",
          .description = "Gaussian",
          .params = {"mean", "std"},
          .defaults = {"0", "1"},
          .make = make_expectation<NormalLaw>};
}

}  // namespace rngcheck::contracts
