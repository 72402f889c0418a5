#include <string>
#include <utility>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/statistics/special.hpp"

namespace rngcheck::contracts {
namespace {

class PoissonLaw final : public CountLaw {
 public:
  PoissonLaw(std::string law, Params values) : CountLaw(std::move(law), std::move(values)) {
    require_countable(rate_, "rate");
  }

 private:
  Support support() const override {
    return rate_ == 0 ? Support{0, 0, true} : Support{.low = 0, .is_discrete = true};
  }
  double mean() const override { return rate_; }
  double variance() const override { return rate_; }
  double third_moment() const override { return rate_; }
  double at_most(double count) const override { return upper_gamma(count + 1, rate_); }
  double more_than(double count) const override { return lower_gamma(count + 1, rate_); }

  double rate_ = finite_param(params, "rate");
};

}  // namespace

LawForm poisson_law() {
  return {.name = "poisson",
          .description = "counts with mean RATE",
          .params = {"rate"},
          .make = make_expectation<PoissonLaw>};
}

}  // namespace rngcheck::contracts
