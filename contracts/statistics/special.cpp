#include "contracts/statistics/special.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace rngcheck::contracts {
namespace {

namespace policies = boost::math::policies;
// Far in a tail, a term may overflow on the way to a result of 0.
constexpr policies::policy<policies::promote_double<false>,
                           policies::overflow_error<policies::ignore_error>>
    kPolicy;

}  // namespace

double lower_gamma(double shape, double x) { return boost::math::gamma_p(shape, x, kPolicy); }
double upper_gamma(double shape, double x) { return boost::math::gamma_q(shape, x, kPolicy); }
double lower_beta(double a, double b, double x) { return boost::math::ibeta(a, b, x, kPolicy); }
double upper_beta(double a, double b, double x) { return boost::math::ibetac(a, b, x, kPolicy); }

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double skewed_normal_cdf(double z, double skewness) {
  z = std::clamp(z, -40.0, 40.0);
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return std::clamp(normal_cdf(z) - density * skewness / 6 * (z * z - 1), 0.0, 1.0);
}

double bernstein_tail(double distance, double variance) {
  return distance > 0 ? std::exp(-distance / 2 / (variance / distance + 1.0 / 3)) : 1;
}

}  // namespace rngcheck::contracts
