// As calibration_test.cpp, for the laws that judge calls themselves, and for slopes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "contracts/laws/arrangement.hpp"
#include "contracts/laws/foreign.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/laws/rounding.hpp"
#include "contracts/statistics/slope.hpp"
#include "property_tests/contracts/calibration.hpp"

namespace rngcheck::contracts {
namespace {

void expect_calibrated(const Expected& law, int64_t calls,
                       const std::function<Array(Random&)>& draw) {
  constexpr int kRuns = 300;
  Random random(1);
  Array output;
  for (const double level : {0.3, 0.01}) {
    int rejections = 0;
    for (int run = 0; run < kRuns; ++run) {
      Draws draws{.next = [&]() -> const Array& { return output = draw(random); },
                  .calls = calls,
                  .seed = random(),
                  .alpha = level};
      rejections += law->judge(draws).has_value();
    }
    EXPECT_LE(rejections, most_rejections(kRuns, level)) << law->name << " at " << level;
  }
}

/// Rows of the first `picks` to arrive, each class at the rate of its weight.
Array races(Random& random, int64_t rows, int64_t picks, std::span<const double> weights) {
  std::vector<double> times(weights.size());
  std::vector<int> order(weights.size());
  Array output = filled(rows * picks, [&](int64_t i) {
    if (i % picks == 0) {
      std::ranges::transform(weights, times.begin(),
                             [&](double weight) { return -std::log1p(-unit(random)) / weight; });
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](int index) { return times[index]; });
    }
    return order[i % picks];
  });
  output.operand.shape = {rows, picks};
  return output;
}

TEST(WholeCalibration, Permutations) {
  for (const int64_t length : {2, 4, 7, 300}) {
    const std::vector<double> even(length, 1);
    expect_calibrated(parse_law("permutation"), 4,
                      [&](Random& random) { return races(random, 300 / length, length, even); });
  }
}

TEST(WholeCalibration, Samples) {
  const std::vector<double> even(9, 1);
  expect_calibrated(parse_law("sample:9"), 4,
                    [&](Random& random) { return races(random, 100, 3, even); });
}

TEST(WholeCalibration, PicksByWeight) {
  const std::vector<double> weights = {50, 1, 0.01, 7, 0, 3};
  expect_calibrated(make_without_replacement(6, weights, std::vector<int64_t>(100), 4), 4,
                    [&](Random& random) { return races(random, 100, 4, weights); });
}

TEST(WholeCalibration, Roundings) {
  Random fixed(2);
  // Some are all but exact, so that one of their neighbours is seldom seen.
  const Array input = filled(64, [&](int64_t i) {
    return static_cast<double>(i % 16 - 8) + std::pow(unit(fixed), i % 2 == 0 ? 1 : 6);
  });
  expect_calibrated(make_rounding(input), 48, [&](Random& random) {
    return filled(input.size(),
                  [&](int64_t i) { return std::floor(input.value(i) + unit(random)); });
  });
}

TEST(WholeCalibration, LawsThatDifferByPosition) {
  constexpr int64_t kSize = 256;
  const auto rate = [](size_t i) { return 0.05 * static_cast<double>(1 + i % 40); };
  for (const bool is_discrete : {false, true}) {
    const Cdf cdf = [&](std::vector<double> values) {
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = -std::expm1(-rate(i) * std::max(values[i] + (is_discrete ? 1 : 0), 0.0));
      return values;
    };
    const Expected law = make_foreign(
        {"exponential", is_discrete, std::vector(kSize, 0.0), std::vector(kSize, HUGE_VAL), cdf});
    expect_calibrated(law, 4, [&](Random& random) {
      return filled(kSize, [&](int64_t i) {
        const double value = -std::log1p(-unit(random)) / rate(i);
        return is_discrete ? std::floor(value) : value;
      });
    });
  }
}

/// A masked function with a kink and a bend, and a gradient that is `gain` times the true one.
Differentiable masked(DType dtype, int64_t n, double gain, Random& random) {
  const auto fresh_mask = [&] {
    return filled(n, [&](int64_t) { return unit(random) < 0.8 ? 1.25 : 0; });
  };
  const auto gradient_with = [=](const Array& mask) {
    return [=](const Array& at, std::span<const Array> upstream) {
      const auto slope = [&](int64_t i) {
        const double sign = std::sin(at.value(i)) > 0.3 ? 1 : -1;
        return gain * upstream[0].value(i) * mask.value(i) * sign * std::cos(at.value(i));
      };
      return filled(n, slope, dtype);
    };
  };
  const Array mask = fresh_mask();
  const auto outputs = [=](const Array& at) {
    const auto value = [&](int64_t i) {
      return mask.value(i) * std::abs(std::sin(at.value(i)) - 0.3);
    };
    return std::vector{filled(n, value, dtype)};
  };
  return {filled(
              n, [&](int64_t) { return 4 * unit(random) - 2; }, dtype),
          outputs, gradient_with(mask), gradient_with(fresh_mask())};
}

TEST(WholeCalibration, ATrueGradientNeverDiffersAndAScaledOneDoes) {
  using enum Direction;
  Random draws(3);
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16}) {
    for (const Direction direction : {random, of_gradient, of_change, of_noise}) {
      for (int run = 0; run < 60; ++run) {
        const int64_t n = int64_t{1} << run % 9;
        EXPECT_NE(measure_slope(masked(dtype, n, 1, draws), direction, draws()).verdict,
                  Slope::Verdict::differs)
            << to_text(dtype) << n;
      }
    }
    EXPECT_EQ(measure_slope(masked(dtype, 4096, 1, draws), of_gradient, 0).verdict,
              Slope::Verdict::agrees);
    EXPECT_EQ(measure_slope(masked(dtype, 4096, 0.9, draws), of_gradient, 0).verdict,
              Slope::Verdict::differs);
  }
}

}  // namespace
}  // namespace rngcheck::contracts
