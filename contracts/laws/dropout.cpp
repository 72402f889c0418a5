#include <cmath>
#include <optional>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class DropoutLaw final : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override {
    if (p_ == 1) return first_not_between(output, 0, 0, "0");
    const double scale = 1 / (1 - p_);
    // The scale may come from p as the kernel holds it, with 16 bits or in the dtype.
    const double slack = scale * scale * 0x1p-15 + (1 + scale) * spacing_at(output.dtype(), scale);
    const double dropped = p_ == 0 ? 1 : 0;
    return first_unless(output, p_ == 0 ? "1" : cat("0 or ", rounded(scale, 7)), [=](double value) {
      return (value == dropped) | (std::abs(value - scale) <= slack);
    });
  }

  Cells cells(DType /*dtype*/) const override { return mask_cells(p_); }

  bool counts_as_mask() const override { return true; }
  bool scales_its_input() const override { return true; }

 private:
  double p_ = probability_param(params, "p");
};

}  // namespace

LawForm dropout_law() {
  return {.name = "dropout",
          .description = "0 with probability P, else the input times 1 / (1 - P)",
          .params = {"p"},
          .make = make_expectation<DropoutLaw>};
}

}  // namespace rngcheck::contracts
