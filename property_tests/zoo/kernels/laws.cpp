// Faults of counts, skewed laws and arrangements.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>

#include "law_kernels.hpp"

using namespace zoo;

namespace {

double poisson_as_a_normal(Stream& stream) {
  return std::max(std::round(12 + std::sqrt(12.0) * stream.normal()), 0.0);
}

// The rate stands in for -log(1 - p).
double geometric_by_rate(Stream& stream) { return std::ceil(stream.exponential() / 0.05); }

// Marsaglia and Tsang's proposal, without its rejection.
double gamma_never_rejects(Stream& stream) {
  const double d = 2.5 - 1.0 / 3;
  return 3 * d * std::pow(std::abs(1 + stream.normal() / std::sqrt(9 * d)), 3);
}

double beta_swapped(Stream& stream) { return 1 - beta(stream); }

// Sigma is taken for the variance.
double lognormal_too_wide(Stream& stream) { return std::exp(1 + stream.normal() * std::sqrt(0.5)); }

// An epsilon keeps the logarithm finite, and cuts off the tail.
double gumbel_with_epsilon(Stream& stream) { return -std::log(stream.exponential() + 1e-3); }

int64_t among_all(Stream& stream, int64_t /*place*/, int64_t end) { return stream.below(end); }

// Sattolo's variant, which gives only cycles.
int64_t never_itself(Stream& stream, int64_t place, int64_t end) {
  return among_the_rest(stream, place + 1, end);
}

// Each value is as likely in each position.
void affine(Stream& stream, Picks picks) {
  const int64_t n = std::ssize(picks);
  int64_t factor = stream.below(n);
  while (std::gcd(factor, n) != 1) factor = stream.below(n);
  const int64_t shift = stream.below(n);
  for (int64_t i = 0; i < n; ++i) picks[i] = static_cast<int32_t>((factor * i + shift) % n);
}

void sorted_subset(Stream& stream, Picks picks) {
  subset(stream, picks);
  std::ranges::sort(picks);
}

void with_replacement(Stream& stream, Picks picks) {
  for (int32_t& pick : picks) pick = static_cast<int32_t>(stream.below(kPopulation));
}

// Dividing a uniform by the weight is not the same race.
double uniform_arrival(Stream& stream, int racer) { return stream.unit() / racer_weight(racer); }

constexpr rngcheck_subject kSubjects[] = {
    subject("poisson-as-a-normal", kPoisson, by_stream<poisson_as_a_normal>, one_per<1>),
    subject("poisson-search-stops-early", kPoisson, by_stream<poisson<26>>, one_per<1>),
    subject("huge-poisson-in-f32", kHugePoisson, by_stream<huge_poisson<float>>, one_per<1>),
    subject("binomial-a-try-short", kBinomial, by_stream<binomial<19>>, one_per<1>),
    subject("geometric-by-its-rate", kGeometric, by_stream<geometric_by_rate>, one_per<1>),
    subject("gamma-never-rejects", kGamma, by_stream<gamma_never_rejects>, one_per<1>),
    subject("beta-swapped", kBeta, by_stream<beta_swapped>, one_per<1>),
    subject("lognormal-too-wide", kLognormal, by_stream<lognormal_too_wide>, one_per<1>),
    subject("gumbel-with-an-epsilon", kGumbel, by_stream<gumbel_with_epsilon>, one_per<1>),
    in_rows("shuffle-swaps-with-any", kPermutations, by_rows<permutation<among_all>>),
    in_rows("shuffle-gives-cycles", kPermutations, by_rows<permutation<never_itself>>),
    in_rows("shuffle-is-affine", kPermutations, by_rows<affine>),
    in_rows("sample-comes-sorted", kSubsets, by_rows<sorted_subset>),
    in_rows("sample-repeats", kSubsets, by_rows<with_replacement>),
    racing("race-of-uniforms", by_rows<race<uniform_arrival>>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
