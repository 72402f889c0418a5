// A p-value is calibrated if sound data gives p <= a no more often than a. These tests run each
// statistic at a level loose enough to count how often that happens.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "contracts/laws/categorical.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/statistics/correlation.hpp"
#include "contracts/statistics/rare_events.hpp"
#include "contracts/statistics/repeats.hpp"
#include "contracts/statistics/runs.hpp"
#include "contracts/statistics/sign_test.hpp"
#include "contracts/statistics/succession.hpp"
#include "contracts/statistics/tally.hpp"
#include "contracts/statistics/variety.hpp"
#include "property_tests/contracts/calibration.hpp"

namespace rngcheck::contracts {
namespace {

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
  std::array<Sample, 4> samples;
  for (Sample& sample : samples) take_keys(draw(), sample.keys);
  const RareEvents events({samples[0], samples[1], samples[2], samples[3]});
  std::vector<Repeat> pairs;
  for (int64_t i = 0; i + 7 < kSize; ++i) pairs.push_back({i, i + 7});
  const std::map<std::string, std::function<double(const Crossing&)>> statistics = {
      {"lag", [](const Crossing& crossing) { return correlation_at(crossing, 7).z; }},
      {"repeats", [&](const Crossing& crossing) { return repeat_evidence(crossing, pairs); }},
      {"rare events", [&](const Crossing& crossing) { return events.evidence(crossing, 7); }},
      {"runs", [](const Crossing& crossing) { return shared_runs(crossing, 4).evidence(); }}};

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

TEST_P(SignTestOf, RepeatsAndFirstDrawsRejectNoMoreOftenThanTheirLevel) {
  constexpr int kRuns = 300;
  constexpr double kLevel = 0.1;
  Random random(6);
  const auto values = [&](int count, bool at_one_position) {
    std::vector<double> all(count);
    for (int i = 0; i < count; ++i) all[i] = GetParam().draw(random, at_one_position ? 3 : i);
    return all;
  };
  const auto words = [&] {
    const std::vector<double> drawn = values(96, false);
    Words all;
    append_words(filled(96, [&](int64_t i) { return drawn[i]; }), all);
    return all;
  };
  const Succession succession(values(32, true));
  std::vector<std::function<double()>> statistics = {[&] {
    return succession.regularity(values(12, true)) - succession.regularity(values(12, true));
  }};
  for (const Stretch& stretch :
       {Stretch{}, Stretch{.within = 16}, Stretch{.length = 6, .is_row = true},
        Stretch{.length = 7}, Stretch{.length = 7, .between = 32}})
    statistics.emplace_back(
        [&, stretch] { return count_repeats(words(), words(), stretch).evidence(); });
  for (const auto& evidence : statistics) {
    int rejections = 0;
    for (int run = 0; run < kRuns; ++run)
      rejections += sign_test(kLevel, evidence).p_value <= kLevel;
    EXPECT_LE(rejections, most_rejections(kRuns, kLevel)) << &evidence - statistics.data();
  }
}

TEST_P(SignTestOf, NoSizeHasTooFewOutputsMoreOftenThanTheLevel) {
  constexpr int kRuns = 40;
  constexpr double kLevel = 0.1;
  Random random(7);
  Array output;
  for (const int64_t size : {1, 3, 6, 10, 16, 40}) {
    const auto next = [&]() -> const Array& {
      return output = filled(size, [&](int64_t i) { return GetParam().draw(random, i); });
    };
    int rejections = 0;
    for (int run = 0; run < kRuns; ++run)
      rejections += measure_variety(256, next).is_too_small(kLevel);
    EXPECT_LE(rejections, most_rejections(kRuns, kLevel)) << size;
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
  const auto sums = circular_correlation(crossing, kSize);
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

constexpr std::array<Fitted, 16> kFitted = {{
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
    {"poisson", "poisson:3.5", DType::f64,
     [](Random& random) -> double { return std::poisson_distribution<>(3.5)(random); }},
    {"huge_poisson", "poisson:1e15", DType::f64,
     [](Random& random) { return std::round(1e15 + std::sqrt(1e15) * normal(random)); }},
    {"rounded_poisson", "poisson:1e9", DType::f32,
     [](Random& random) { return std::round(1e9 + std::sqrt(1e9) * normal(random)); }},
    {"binomial", "binomial:12:0.3", DType::f64,
     [](Random& random) -> double { return std::binomial_distribution<>(12, 0.3)(random); }},
    {"geometric", "geometric:0.01", DType::f64,
     [](Random& random) -> double { return 1 + std::geometric_distribution<>(0.01)(random); }},
    {"underflowing_gamma", "gamma:0.02", DType::f32,
     [](Random& random) { return std::gamma_distribution<>(0.02)(random); }},
    {"beta", "beta:0.1:1", DType::f64, [](Random& random) { return std::pow(unit(random), 10); }},
    {"lognormal", "lognormal:1:2", DType::bf16,
     [](Random& random) { return std::exp(1 + 2 * normal(random)); }},
    {"gumbel", "gumbel", DType::f64,
     [](Random& random) { return std::extreme_value_distribution<>()(random); }},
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

TEST_P(FitOf, AValueIsTooUnlikelyNoMoreOftenThanItsChance) {
  constexpr int kRuns = 20'000;
  const Expected law = parse_law(GetParam().law);
  Random random(8);
  for (const double chance : {0.1, 0.001}) {
    int rejections = 0;
    for (int run = 0; run < kRuns; ++run) {
      const Array value =
          filled(1, [&](int64_t) { return GetParam().draw(random); }, GetParam().dtype);
      rejections += law->first_unlikely(value, chance).has_value();
    }
    EXPECT_LE(rejections, most_rejections(kRuns, chance)) << chance;
  }
}

TEST(Calibration, AFarTailOfATruncatedNormalIsLikelyNearItsBound) {
  const auto is_unlikely = [](const char* law, double value) {
    return parse_law(law)
        ->first_unlikely(filled(1, [=](int64_t) { return value; }), 1e-18)
        .has_value();
  };
  EXPECT_FALSE(is_unlikely("truncated-normal:0:1:20:inf", 21.5));
  EXPECT_TRUE(is_unlikely("truncated-normal:0:1:20:inf", 23));
  EXPECT_FALSE(is_unlikely("normal", -8.6));
  EXPECT_TRUE(is_unlikely("normal", -13.2));
  EXPECT_FALSE(is_unlikely("exponential", 36.8));
  EXPECT_TRUE(is_unlikely("exponential", 87.3));
}

TEST(Calibration, ALongTailThatGetsItsShareFitsAndOneThatGetsHalfDoesNot) {
  constexpr int64_t kRows = 1 << 21;
  std::vector<double> weights(1001, 3e-7);
  weights[0] = 1 - 3e-4;
  const Expected law = make_categorical(1001, weights, std::vector<int64_t>(kRows));
  Random random(9);
  for (const double tail : {3e-4, 1.2e-4}) {
    Tally tally(law, DType::f64, true, 0);
    tally.add(
        filled(kRows, [&](int64_t) { return unit(random) < tail ? 1 + random() % 1000 : 0; }));
    EXPECT_EQ(tally.judge().misfit.p_value < 1e-6, tail != 3e-4) << tail;
    EXPECT_EQ(tally.by_class().tail_is_worst, tail != 3e-4) << tally.by_class().table;
  }
}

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
