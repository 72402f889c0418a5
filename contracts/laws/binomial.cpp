#include <string>
#include <utility>

#include "contracts/laws/cdf_law.hpp"
#include "contracts/statistics/special.hpp"

namespace rngcheck::contracts {
namespace {

class BinomialLaw final : public CountLaw {
 public:
  BinomialLaw(std::string law, Params values) : CountLaw(std::move(law), std::move(values)) {
    require_countable(n_, "n");
  }

 private:
  /// Below this chance it is a Poisson to within as much, and 1 - p has lost its digits.
  static constexpr double kRare = 1e-9;

  Support support() const override { return {p_ == 1 ? n_ : 0, p_ == 0 ? 0 : n_, true}; }
  double mean() const override { return n_ * p_; }
  double variance() const override { return n_ * p_ * (1 - p_); }
  double third_moment() const override { return variance() * (1 - 2 * p_); }

  double at_most(double count) const override {
    if (p_ < kRare) return upper_gamma(count + 1, mean());
    if (1 - p_ < kRare) return lower_gamma(n_ - count, n_ * (1 - p_));
    return upper_beta(count + 1, n_ - count, p_);
  }

  double more_than(double count) const override {
    if (p_ < kRare) return lower_gamma(count + 1, mean());
    if (1 - p_ < kRare) return upper_gamma(n_ - count, n_ * (1 - p_));
    return lower_beta(count + 1, n_ - count, p_);
  }

  double n_ = static_cast<double>(integer_param(params, "n"));
  double p_ = probability_param(params, "p");
};

}  // namespace

LawForm binomial_law() {
  return {.name = "binomial",
          .description = "the successes in N tries, each with probability P",
          .params = {"n", "p"},
          .make = make_expectation<BinomialLaw>};
}

}  // namespace rngcheck::contracts
