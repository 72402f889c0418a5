// The test that most projects have: one seed twice, then a Kolmogorov-Smirnov test.
//   zoo_usual_test MODULE.so SUBJECT N
// Prints `pass` or what failed. A crash or a hang is for the caller to see.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <numbers>
#include <variant>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/laws/cdf_law.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/subjects/loading.hpp"
#include "rngcheck/text.hpp"

using namespace rngcheck;
using namespace rngcheck::contracts;

namespace {

constexpr uint64_t kSeed = 42;
constexpr double kSignificance = 0.001;

double phi(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// The probability of `x` or less.
struct Cdf {
  double x;
  int bits = 0;

  double operator()(const Bits& /*law*/) const { return std::ldexp(std::floor(x) + 1, -bits); }
  double operator()(const Uniform& law) const { return (x - law.low) / (law.high - law.low); }
  double operator()(const Normal& law) const { return phi((x - law.mean) / law.std); }
  double operator()(const Exponential& law) const { return -std::expm1(-law.rate * x); }
  double operator()(const TruncatedNormal& law) const {
    const auto below = [&](double bound) { return Cdf{bound}(Normal{law.mean, law.std}); };
    return (below(x) - below(law.low)) / (below(law.high) - below(law.low));
  }
  double operator()(const Bernoulli& law) const { return x < 0 ? 0 : (x < 1 ? 1 - law.p : 1); }
  double operator()(const Dropout& law) const {
    return x < 0 ? 0 : (x < static_cast<float>(1 / (1 - law.p)) ? law.p : 1);
  }
  double operator()(const Randint& law) const {
    return (std::floor(x) + 1 - law.low) / (law.high - law.low);
  }
};

bool fits(const Array& output, const Law& law) {
  std::vector<double> values(output.size());
  for (int64_t i = 0; i < output.size(); ++i) values[i] = output.value(i);
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return false;
  std::ranges::sort(values);
  const int bits = 8 * size_of(output.dtype());
  const auto cdf = [&](double x) { return std::clamp(std::visit(Cdf{x, bits}, law), 0.0, 1.0); };
  const auto n = static_cast<double>(values.size());
  double distance = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double just_below = std::nextafter(values[i], -INFINITY);
    distance = std::max({distance, (i + 1) / n - cdf(values[i]), cdf(just_below) - i / n});
  }
  return 2 * std::exp(-2 * n * distance * distance) > kSignificance;
}

/// The same, at the edges of the law's cells.
bool fits(const Array& output, const Cells& cells) {
  const auto n = static_cast<double>(output.size());
  double distance = 0;
  for (const Cells::Edge& edge : cells.edges) {
    double below = 0;
    for (int64_t i = 0; i < output.size(); ++i) below += output.value(i) < edge.value ? 1 : 0;
    distance = std::max(distance, std::abs(below / n - edge.below));
  }
  return 2 * std::exp(-2 * n * distance * distance) > kSignificance;
}

/// Whether the relative errors have a mean of 0.
bool is_unbiased(const Array& input, const Array& output) {
  double sum = 0;
  double squares = 0;
  for (int64_t i = 0; i < output.size(); ++i) {
    const double error = output.value(i) / input.value(i) - 1;
    sum += error;
    squares += error * error;
  }
  return 2 * phi(-std::abs(sum) / std::sqrt(squares)) > kSignificance;
}

const char* usual_test(const Subject& subject, int64_t n) {
  const Target target{subject, subject.info.sampled};
  const Trial trial{.shape = nearest_taken_shape(target, subject.info.shapes.near(n)),
                    .seed = kSeed};
  Observer observer(target, trial, Observer::Purpose::fit);
  const Array first = observer.draw(kSeed);
  if (first.bytes != observer.draw(kSeed).bytes) return "runs differ";
  const Expected expected = subject.expectation(trial);
  // Rows with probabilities of their own have no one CDF to be held to.
  if (!expected || expected->varies_by_position()) return "pass";
  if (expected->judging() == Judging::by_row)
    return expected->first_outside(first) ? "not distinct" : "pass";
  if (expected->judging() == Judging::by_repetition)
    return is_unbiased(observer.rig.inputs().front(), first) ? "pass" : "mean error";
  if (dynamic_cast<const CdfLaw*>(expected.get()) != nullptr)
    return fits(first, expected->cells(first.dtype())) ? "pass" : "KS test";
  return fits(first, OpInfo{.name = expected->name}.law(expected->params)) ? "pass" : "KS test";
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) refuse("usage: zoo_usual_test MODULE.so SUBJECT N");
  for (const auto& subject : load_subjects({.file = words[1], .library = words[1]})) {
    if (subject->info.name != words[2]) continue;
    std::cout << usual_test(*subject, parse_integer(words[3], "N", 1, 1 << 30)) << '\n';
    return 0;
  }
  refuse(words[1], " has no subject ", words[2]);
} catch (const SubjectFault&) {
  std::cout << "error\n";
} catch (const DeviceError& error) {
  // Before the kernel's first call, the GPU itself is at fault.
  (has_called_gpu() ? std::cout << "CUDA error" : std::cerr << error.what()) << '\n';
  return has_called_gpu() ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
