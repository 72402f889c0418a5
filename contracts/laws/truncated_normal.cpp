#include <optional>
#include <string>
#include <utility>
#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class TruncatedNormalLaw final : public Expectation {
 public:
  TruncatedNormalLaw(std::string law, Params values)
      : Expectation(std::move(law), std::move(values)) {
    require_below(low_, high_);
  }

  std::optional<Outlier> first_outside(const Array& output) const override {
    return first_not_between(output, roundings_of(low_, output.dtype()).first,
                             roundings_of(high_, output.dtype()).second,
                             cat("in [", low_, ", ", high_, ']'));
  }

  std::optional<Outlier> first_unlikely(const Array& output, double chance) const override {
    return first_not_likely(*this, output, likely_normals(mean_, deviation_, low_, high_, chance));
  }

  Cells cells(DType dtype) const override {
    return continuous_cells(normal_between(mean_, deviation_, low_, high_), dtype);
  }

 private:
  double mean_ = finite_param(params, "mean");
  double deviation_ = positive_param(params, "std");
  double low_ = real_param(params, "low");
  double high_ = real_param(params, "high");
};

}  // namespace

LawForm truncated_normal_law() {
  return {.name = "truncated-normal",
          .description = "a normal within [LOW, HIGH], which may be infinite",
          .params = {"mean", "std", "low", "high"},
          .defaults = {"0", "1", "-2", "2"},
          .make = make_expectation<TruncatedNormalLaw>};
}

}  // namespace rngcheck::contracts
