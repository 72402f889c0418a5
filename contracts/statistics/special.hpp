// The special functions behind the laws. Boost.Math is slow to compile, so they share one file.
#pragma once

namespace rngcheck::contracts {

/// The regularised incomplete gamma functions P and Q.
double lower_gamma(double shape, double x);
double upper_gamma(double shape, double x);
/// The regularised incomplete beta function, and 1 less that.
double lower_beta(double a, double b, double x);
double upper_beta(double a, double b, double x);

double normal_cdf(double z);
/// With the first term of Edgeworth's series. For a sum of many terms with variance v, it is off by
/// less than 1 / v.
double skewed_normal_cdf(double z, double skewness);
/// Bernstein's bound on the chance that a sum of independent terms, each within 1 of its mean, is
/// that far or further to one side of its own.
double bernstein_tail(double distance, double variance);

}  // namespace rngcheck::contracts
