#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cells.hpp"

namespace rngcheck::contracts {
namespace {

class BitsLaw final : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& /*output*/) const override {
    return std::nullopt;
  }

  double likeliest_chance(DType dtype) const override {
    return std::ldexp(1.0, -8 * size_of(dtype));
  }

  Cells cells(DType dtype) const override {
    const double count = std::ldexp(1.0, 8 * size_of(dtype));
    const double low = std::min(0.0, value_of(dtype, uint64_t{1} << (8 * size_of(dtype) - 1)));
    return integer_cells(low, low + count, count);
  }

  void validate(DType dtype) const override {
    if (is_float(dtype)) refuse("'bits' is an expectation for integers, not ", dtype);
  }

  bool is_wide_range_of_integers() const override { return true; }
};

}  // namespace

LawForm bits_law() {
  return {.name = "bits",
          .description = "every value of an integer dtype",
          .make = make_expectation<BitsLaw>};
}

}  // namespace rngcheck::contracts
