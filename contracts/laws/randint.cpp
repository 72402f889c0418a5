#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"
#include "contracts/statistics/support.hpp"

namespace rngcheck::contracts {
namespace {

class RandintLaw final : public Expectation {
 public:
  RandintLaw(std::string law, Params values) : Expectation(std::move(law), std::move(values)) {
    require_below(low_, high_);
  }

  std::optional<Outlier> first_outside(const Array& output) const override {
    auto outlier = first_not_integer_in(output, low_, high_);
    if (outlier && output.value(outlier->index) == static_cast<double>(high_))
      outlier->cause = "the upper bound is included, or a float rounds up to it";
    return outlier;
  }

  /// A remainder makes no value more than twice as likely as it should be.
  double likeliest_chance(DType dtype) const override {
    return is_float(dtype) ? 1 : 2 / static_cast<double>(count());
  }

  Cells cells(DType /*dtype*/) const override {
    return integer_cells(static_cast<double>(low_), static_cast<double>(high_),
                         static_cast<double>(count()));
  }

  bool is_wide_range_of_integers() const override { return count() >= 1 << 23; }

 private:
  uint64_t count() const { return static_cast<uint64_t>(high_) - static_cast<uint64_t>(low_); }

  int64_t low_ = integer_param(params, "low");
  int64_t high_ = integer_param(params, "high");
};

}  // namespace

LawForm randint_law() {
  return {.name = "randint",
          .description = "whole numbers in [LOW, HIGH)",
          .params = {"low", "high"},
          .make = make_expectation<RandintLaw>};
}

}  // namespace rngcheck::contracts
