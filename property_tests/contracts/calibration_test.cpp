// A p-value is calibrated if sound data gives p <= a no more often than a. These tests run each
// statistic at a level loose enough to count how often that happens.
#include <gtest/gtest.h>

#include <boost/math/distributions/binomial.hpp>
#include <cstring>
#include <random>

#include "contracts/laws/registry.hpp"
#include "contracts/statistics/correlation.hpp"
#include "contracts/statistics/runs.hpp"
#include "contracts/statistics/sign_test.hpp"
#include "contracts/statistics/tally.hpp"

namespace rngcheck::contracts {
namespace {

using Random = std::mt19937_64;

double unit(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

Array filled(int64_t n, const std::function<double(int64_t)>& value_at, DType dtype = DType::f64) {
  Array array({"out", dtype, {n}});
  for (int64_t i = 0; i < n; ++i) {
    const double value = value_at(i);
    if (dtype == DType::f64) {
      std::memcpy(&array.bytes[8 * i], &value, 8);
    } else {
      array.set_value(i, value);
    }
  }
  return array;
}

/// The most rejections in `runs` that a true rate of `level` gives with any real chance.
double most_rejections(int runs, double level) {
  return quantile(complement(boost::math::binomial(runs, level), 1e-6));
}

struct Marginal {
  const char* name;
  double (*draw)(Random&, int64_t index);
};

constexpr std::array<Marginal, 5> kMarginals = {{
    {"uniform", [](Random& random, int64_t) { return unit(random); }},
    {"mask", [](Random& random, int64_t) { return unit(random) < 0.5 ? 1.0 : 0.0; }},
    {"sparse_mask", [](Random& random, int64_t) { return unit(random) < 0.01 ? 1.0 : 0.0; }},
    {"heavy_tails", [](Random& random, int64_t) { return std::floor(1 / (1 - unit(random))); }},
    {"by_position",
     [](Random& random, int64_t i) {
       return unit(random) < 0.1 * static_cast<double>(i % 7) ? 1.0 : 0.0;
     }},
}};

class SignTestOf : public ::testing::TestWithParam<Marginal> {};

TEST_P(SignTestOf, EachStatisticRejectsNoMoreOftenThanItsLevel) {
  constexpr int64_t kSize = 196;
  constexpr int kRuns = 600;
  constexpr double kLevel = 0.1;
  Random random(1);
  const auto draw = [&] {
    return filled(kSize, [&](int64_t i) { return GetParam().draw(random, i); });
  };
  const Scorer scorer(draw());
  std::vector<Repeat> pairs;
  for (int64_t i = 0; i + 7 < kSize; ++i) pairs.push_back({i, i + 7});
  const std::map<std::string, std::function<double(const Crossing&)>> statistics = {
      {"lag", [](const Crossing& crossing) { return correlation_at(crossing, 7).z; }},
      {"repeats", [&](const Crossing& crossing) { return repeat_evidence(crossing, pairs); }},
      {"runs", [](const Crossing& crossing) { return shared_runs(crossing, 4).evidence(); }}};

  std::array<Sample, 4> samples;
  for (const auto& [name, evidence_of] : statistics) {
    for (const bool within_one_call : {false, true}) {
      const auto& statistic = evidence_of;
      const auto evidence = [&] {
        for (size_t i = 0; i < (within_one_call ? 2 : 4); ++i) {
          const Array output = draw();
          take_keys(output, samples[i].keys);
          scorer.score(output, samples[i].scores);
        }
        return statistic({samples[0], samples[within_one_call ? 0 : 2], samples[1],
                          samples[within_one_call ? 1 : 3]});
      };
      int rejections = 0;
      for (int run = 0; run < kRuns; ++run)
        rejections += sign_test(kLevel, evidence).p_value <= kLevel;
      EXPECT_LE(rejections, most_rejections(kRuns, kLevel))
          << name << (within_one_call ? " within one call" : "");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Calibration, SignTestOf, ::testing::ValuesIn(kMarginals),
                         [](const auto& marginal) { return marginal.param.name; });

TEST(Calibration, TheSignTestIsTightForAFairCoinAndConvictsABiasedOne) {
  constexpr int kRuns = 200'000;
  Random random(2);
  for (const double level : {0.1, 0.01, 0.001}) {
    int rejections = 0;
    for (int run = 0; run < kRuns; ++run)
      rejections += sign_test(level, [&] { return unit(random) - 0.5; }).p_value <= level;
    EXPECT_LE(rejections, most_rejections(kRuns, level));
    EXPECT_GE(rejections, kRuns * level / 3);
  }
  int convictions = 0;
  for (int run = 0; run < 1000; ++run)
    convictions += sign_test(1e-12, [&] { return unit(random) - 0.05; }).p_value <= 1e-12;
  EXPECT_GE(convictions, 990);
}

TEST(Calibration, ASparseMaskWithHugeGaussianScoresRaisesNoAlarm) {
  constexpr int64_t kSize = 1'000'000;
  Random random(3);
  std::array<Sample, 4> samples;
  for (Sample& sample : samples) {
    const Array mask = filled(kSize, [&](int64_t) { return unit(random) < 0.001 ? 1 : 0; });
    take_keys(mask, sample.keys);
    Scorer(mask).score(mask, sample.scores);
  }
  const Crossing crossing{samples[0], samples[1], samples[2], samples[3]};
  const std::vector<float> sums = circular_correlation(crossing, kSize);
  const double deviation =
      std::sqrt(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) /
                static_cast<double>(sums.size()));
  ASSERT_GT(std::ranges::max(sums) / deviation, 5.5);
  EXPECT_FALSE(suspect_lag(crossing));
}

struct Fitted {
  const char* name;
  const char* law;
  DType dtype;
  double (*draw)(Random&);
};

double normal(Random& random) { return std::normal_distribution<>()(random); }

constexpr std::array<Fitted, 7> kFitted = {{
    {"uniform", "uniform", DType::f64, unit},
    {"coarse_uniform", "uniform", DType::bf16,
     [](Random& random) { return std::floor(128 * unit(random)) / 128; }},
    {"normal", "normal", DType::f64, normal},
    {"rounded_normal", "normal:3:0.02", DType::bf16,
     [](Random& random) { return 3 + 0.02 * normal(random); }},
    {"exponential", "exponential:2", DType::f64,
     [](Random& random) { return -std::log1p(-unit(random)) / 2; }},
    {"sparse_mask", "bernoulli:0.001", DType::f64,
     [](Random& random) { return unit(random) < 0.001 ? 1.0 : 0.0; }},
    {"die", "randint:1:7", DType::i32,
     [](Random& random) { return std::floor(1 + 6 * unit(random)); }},
}};

class FitOf : public ::testing::TestWithParam<Fitted> {};

TEST_P(FitOf, EachStatisticRejectsNoMoreOftenThanItsLevel) {
  constexpr int kRuns = 1000;
  constexpr int kSize = 1500;
  const Cells cells = parse_law(GetParam().law)->cells(GetParam().dtype);
  const CellFinder finder(cells);
  Random random(4);
  std::vector<double> values(kSize);
  std::vector<uint32_t> found(kSize);
  std::array<std::vector<double>, 2> p_values;
  for (int run = 0; run < kRuns; ++run) {
    for (double& value : values)
      value = value_of(GetParam().dtype, bits_of(GetParam().dtype, GetParam().draw(random)));
    finder.find(values, found);
    std::vector<int64_t> counts(cells.count());
    for (const uint32_t cell : found) ++counts[cell];
    p_values[0].push_back(share_misfit(cells, counts).p_value);
    p_values[1].push_back(moment_misfit(cells, counts).p_value);
  }
  for (const std::vector<double>& all : p_values) {
    for (const double level : {0.5, 0.1, 0.01, 1e-4}) {
      EXPECT_LE(std::ranges::count_if(all, [&](double p) { return p <= level; }),
                most_rejections(kRuns, level))
          << level;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Calibration, FitOf, ::testing::ValuesIn(kFitted),
                         [](const auto& fitted) { return fitted.param.name; });

TEST(Fit, AShareHasItsExactBinomialTail) {
  const Cells coin{{{0.5, 0.5, 0.5, 0.5}}};
  // 9 or more of 10, on either side.
  EXPECT_DOUBLE_EQ(share_misfit(coin, std::array<int64_t, 2>{9, 1}).p_value, 2 * 11.0 / 1024);
  EXPECT_DOUBLE_EQ(share_misfit(coin, std::array<int64_t, 2>{1, 9}).p_value, 2 * 11.0 / 1024);
}

TEST(Fit, NamesTheLaneWhoseSpreadIsOff) {
  Random random(5);
  Tally tally(parse_law("normal"), DType::f64, false, 0);
  tally.add(filled(1 << 21, [&](int64_t i) { return normal(random) * (i % 4 == 2 ? 1.02 : 1); }));
  const Misfit misfit = tally.judge().misfit;
  EXPECT_LT(misfit.p_value, 1e-15);
  EXPECT_TRUE(misfit.text.starts_with("among the elements at 2 modulo 4, the variance"))
      << misfit.text;
}

}  // namespace
}  // namespace rngcheck::contracts
