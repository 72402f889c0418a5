#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class UniformLaw final : public Expectation {
 public:
  UniformLaw(std::string law, Params values) : Expectation(std::move(law), std::move(values)) {
    require_below(low_, high_);
  }

  std::optional<Outlier> first_outside(const Array& output) const override {
    auto outlier =
        first_not_between(output, roundings_of(low_, output.dtype()).first,
                          std::nextafter(high_, -INFINITY), cat("in [", low_, ", ", high_, ')'));
    const double value = outlier ? output.value(outlier->index) : NAN;
    if (value >= high_ && value <= roundings_of(high_, output.dtype()).second)
      outlier->cause = "the largest word rounds up to the end that is excluded";
    return outlier;
  }

  Cells cells(DType dtype) const override {
    const double half_span = high_ / 2 - low_ / 2;
    const auto cdf = [&](double x) { return std::clamp((x / 2 - low_ / 2) / half_span, 0.0, 1.0); };
    const double magnitude = std::max(std::abs(low_), std::abs(high_));
    // A sound uniform may take only as many bits as the dtype has, which spaces it evenly.
    const double grid = half_span * 2 * spacing_at(dtype, 1);
    return continuous_cells(
        {cdf, low_, high_, magnitude, std::max(grid, spacing_at(dtype, magnitude))}, dtype);
  }

 private:
  double low_ = finite_param(params, "low");
  double high_ = finite_param(params, "high");
};

}  // namespace

LawForm uniform_law() {
  return {.name = "uniform",
          .description = "floats in [LOW, HIGH)",
          .params = {"low", "high"},
          .defaults = {"0", "1"},
          .make = make_expectation<UniformLaw>};
}

}  // namespace rngcheck::contracts
