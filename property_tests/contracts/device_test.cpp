// The statistics on a GPU give the counts of those on the host.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/kept.hpp"
#include "contracts/device/peaks.hpp"
#include "contracts/device/values.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/statistics/correlation.hpp"
#include "contracts/statistics/dependence.hpp"
#include "contracts/statistics/fingerprints.hpp"
#include "contracts/statistics/runs.hpp"
#include "contracts/statistics/tally.hpp"
#include "contracts/statistics/variety.hpp"
#include "property_tests/contracts/calibration.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

using rngcheck::testing::between;
using rngcheck::testing::edgy_size;
using rngcheck::testing::for_all;

class OnGpu {
 public:
  explicit OnGpu(const Array& array) : operand_(array.operand), bytes_(std::span(array.bytes)) {}
  ArrayView view() const { return {operand_, bytes_.data(), true}; }

 private:
  Operand operand_;
  device::Buffer<std::byte> bytes_;
};

Array extremes_of(ArrayView array) { return device::extremes({&array, 1}); }

DType any_dtype() { return static_cast<DType>(*between(0, static_cast<int>(DType::f8e5m2))); }

/// Whole numbers below `values` that every dtype holds or, if that is 0, any bits at all.
Array drawn(Random& random, DType dtype, int64_t size, uint64_t values) {
  Array array({"out", dtype, {size}});
  for (int64_t i = 0; i < size; ++i) {
    values == 0 ? array.set_bits(i, random())
                : array.set_value(i, static_cast<double>(random() % values));
  }
  return array;
}

constexpr std::array kLaws = {"uniform",     "uniform:-3:9",     "normal",        "exponential",
                              "dropout:0.5", "dropout:0",        "bernoulli:0.3", "randint:-5:7",
                              "poisson:3",   "binomial:8:0.5",   "geometric:0.2", "gamma:2",
                              "beta:2:3",    "truncated-normal", "lognormal:0:1", "gumbel",
                              "bits"};

/// Null if the dtype cannot follow it.
Expected law_for(const char* text, DType dtype) {
  try {
    return declare_law(text, dtype).law;
  } catch (const InvalidArgument&) {
    return nullptr;
  }
}

class StatisticsOnGpu : public ::testing::Test {
  void SetUp() override {
    RNGCHECK_NEEDS_GPU();
    ASSERT_TRUE(device::is_usable());
  }
};

TEST(Extremes, EveryLawThatIsJudgedByThemIsTested) {
  for (const LawForm& form : all_laws()) {
    const std::string name = form.name;
    const bool is_listed =
        std::ranges::any_of(kLaws, [&](const std::string& law) { return law.starts_with(name); });
    const std::array others = {"categorical", "without-replacement", "permutation", "sample",
                               "rounding"};
    EXPECT_NE(is_listed, std::ranges::count(others, name) > 0) << name;
  }
}

TEST_F(StatisticsOnGpu, TalliesAreTheSame) {
  for_all(300, [] {
    Random random(*between(0, 1 << 30));
    const DType dtype = any_dtype();
    const Expected law = law_for(kLaws.at(*between(0, kLaws.size() - 1)), dtype);
    if (!law) return;
    Tally on_host(law, dtype, false, 0);
    Tally on_gpu(law, dtype, false, 0);
    for (const uint64_t values : {0, 9}) {
      const Array array = drawn(random, dtype, 1 + *edgy_size(40000), values);
      const Array other = drawn(random, dtype, array.size(), values);
      for (const Array* output : {&array, &other, &array}) on_host.add(*output);
      on_gpu.add(OnGpu(array).view());
      on_gpu.add(std::array{OnGpu(other).view(), OnGpu(array).view()});
    }
    RC_ASSERT(on_gpu.counts() == on_host.counts());
  });
}

TEST_F(StatisticsOnGpu, FloatsBesideAnEdgeFallOnTheSameSide) {
  for (const char* text : kLaws) {
    const Expected law = law_for(text, DType::f32);
    if (!law) continue;
    std::vector<float> values;
    for (const Cells::Edge& edge : law->cells(DType::f32).edges) {
      const auto nearest = static_cast<float>(edge.value);
      values.insert(values.end(), {std::nextafter(nearest, -INFINITY), nearest,
                                   std::nextafter(nearest, INFINITY)});
    }
    Array array({"out", DType::f32, {std::ssize(values)}});
    for (int64_t i = 0; i < array.size(); ++i) array.set_value(i, values[i]);
    Tally on_host(law, DType::f32, false, 0);
    Tally on_gpu(law, DType::f32, false, 0);
    on_host.add(array);
    on_gpu.add(OnGpu(array).view());
    EXPECT_EQ(on_gpu.counts(), on_host.counts()) << text;
  }
}

TEST_F(StatisticsOnGpu, ALawAllowsAnOutputJustIfItAllowsItsExtremes) {
  std::array<int, 2> verdicts{};
  for_all(3000, [&] {
    Random random(*between(0, 1 << 30));
    const DType dtype = any_dtype();
    const Expected law = law_for(kLaws.at(*between(0, kLaws.size() - 1)), dtype);
    if (!law) return;
    const auto is_allowed = [&](const Array& array) { return !law->first_unlikely(array, 1e-15); };
    // Allowed values, and among them one that may be anything.
    Array array = drawn(random, dtype, 1 + *edgy_size(200), 4);
    const Array odd = drawn(random, dtype, array.size(), 0);
    std::vector<uint64_t> allowed;
    for (const Array* source : {static_cast<const Array*>(&array), &odd}) {
      for (int64_t i = 0; i < source->size(); ++i) {
        if (is_allowed(source->slice(i, 1))) allowed.push_back(source->bits(i));
      }
    }
    for (int64_t i = 0; i < array.size() && !allowed.empty(); ++i)
      array.set_bits(i, allowed[random() % allowed.size()]);
    const int64_t place = *between(0, array.size() - 1);
    const std::array<double, 7> awkward = {0.5, 1.5, -0.0, 0, NAN, INFINITY, -INFINITY};
    array.set_bits(place, is_float(dtype) && random() % 2 == 0
                              ? bits_of(dtype, awkward.at(random() % awkward.size()))
                              : odd.bits(place));
    RC_ASSERT(is_allowed(extremes_of(OnGpu(array).view())) == is_allowed(array));
    ++verdicts.at(is_allowed(array) ? 1 : 0);
  });
  EXPECT_THAT(verdicts, ::testing::Each(::testing::Gt(300)));
}

TEST_F(StatisticsOnGpu, OneOddElementAmongMillionsIsSeenAnywhere) {
  constexpr int64_t kSize = 3'000'001;
  const Array zeros({"out", DType::f32, {kSize}});
  const OnGpu plain(zeros);
  for (const int64_t place : {int64_t{0}, int64_t{511}, int64_t{1} << 21, kSize - 1}) {
    Array array = zeros;
    array.set_value(place, INFINITY);
    const OnGpu odd(array);
    EXPECT_EQ(count_differing(plain.view(), odd.view()), 1);
    EXPECT_TRUE(
        parse_law("exponential")
            ->first_outside(device::extremes(std::array{plain.view(), odd.view(), plain.view()})));
    const auto difference =
        first_difference(KeptOutputs{Kept(plain.view())}, KeptOutputs{Kept(odd.view())});
    EXPECT_EQ(difference.value_or(Difference{-1}).index, place);
  }
  EXPECT_FALSE(first_difference(KeptOutputs{Kept(plain.view())}, KeptOutputs{Kept(zeros)}));
}

TEST_F(StatisticsOnGpu, GatheringMovesEachByteOfAnyLengthAndAlignmentAndNoOther) {
  for_all(60, [] {
    Random random(*between(0, 1 << 30));
    const int64_t longest = 1 + *edgy_size(20000);
    const int64_t stride = (longest / 16 + 2) * 16;
    const int64_t count = *between(0, 300);
    const Array source = drawn(random, DType::u8, count * stride, 0);
    Bytes expected(source.bytes.size());
    const device::Buffer<std::byte> from(std::span(source.bytes));
    const device::Buffer<std::byte> to{std::span<const std::byte>(expected)};
    std::vector<device::Move> moves;
    for (int64_t i = 0; i < count; ++i) {
      const auto start = [&](int64_t slot) {
        return slot * stride + static_cast<int64_t>(random() % 2 * (random() % 16));
      };
      const int64_t first = start(count - 1 - i);
      const int64_t place = start(i);
      const auto bytes = static_cast<int64_t>(random() % (longest + 1));
      std::copy_n(&source.bytes[first], bytes, &expected[place]);
      moves.push_back({to.data() + place, from.data() + first, bytes});
    }
    device::gather(moves);
    RC_ASSERT(to.fetch() == expected);
  });
}

/// Outputs of which a part of the second is a copy of a part of the first.
struct Planted {
  DType dtype;
  uint64_t values;
  int64_t x_size;
  int64_t y_size;
  int64_t copied;
  bool within_one_call;
  /// The place of the copy changes with the seed.
  bool moves;
  std::array<Array, 2> arrays;

  Pairing pairing(bool may_use_gpu) {
    const auto draw = [this](uint64_t seed) {
      Random random(seed);
      auto& [x, other] = arrays;
      x = drawn(random, dtype, x_size, values);
      other = drawn(random, dtype, y_size, values);
      Array& y = within_one_call ? x : other;
      const int64_t last = y.size() - copied - (moves ? static_cast<int64_t>(random() % 64) : 0);
      for (int64_t i = 0; i < copied; ++i) y.set_bits(last + i, x.bits(i));
      return std::pair<ArrayView, ArrayView>(x, y);
    };
    return {.draw = draw, .x_name = "x", .y_name = "y", .may_use_gpu = may_use_gpu};
  }
};

Planted any_planted(int64_t most) {
  const int64_t x_size = *between(1 << 14, most);
  const int64_t y_size = *between(0, 3) == 0 ? *between(200, 1000) : *between(1 << 14, most);
  const std::array<int64_t, 4> copied = {0, 1, 60, std::min(x_size, y_size) / 3};
  const std::array<uint64_t, 4> values = {0, 0, 2, 9};
  return {any_dtype(),         values.at(*between(0, 3)), x_size, y_size, copied.at(*between(0, 3)),
          *between(0, 1) == 0, *between(0, 2) == 0};
}

void assert_same_peaks(const Crossing& host, const Crossing& gpu, int64_t length) {
  const auto sums = circular_correlation(host, length);
  double power = 0;
  for (const double sum : sums) power += sum * sum;
  const double deviation = std::sqrt(power / static_cast<double>(length));
  const auto on_gpu = gpu.on_gpu();
  const auto peaks = on_gpu ? device::correlation_peaks(*on_gpu, length, 3) : std::nullopt;
  if (!peaks) RC_FAIL("cuFFT was not found");
  const auto above = [&](double z) {
    return std::ranges::count_if(sums, [&](float sum) { return std::abs(sum) > z * deviation; });
  };
  RC_ASSERT(std::ssize(*peaks) >= above(3.001) && std::ssize(*peaks) <= above(2.999));
  for (const Peak& peak : *peaks) RC_ASSERT(std::abs(peak.sum - sums[peak.bin]) <= deviation / 1e3);
}

void assert_same_counts(Planted planted) {
  const Pairing pairing = planted.pairing(true);
  std::array crossings = {Crossings(pairing, 7, false), Crossings(pairing, 7, true)};
  const Crossing host = crossings[0].next(Crossings::With::scores);
  const Crossing gpu = crossings[1].next(Crossings::With::scores);
  RC_ASSERT(gpu.on_gpu() && !host.on_gpu());
  const auto repeats_of = [](const Crossing& crossing) {
    Fingerprints x;
    Fingerprints y;
    for (const Sample* sample : {&crossing.x, &crossing.other_x, &crossing.other_x}) x.add(*sample);
    for (const Sample* sample : {&crossing.y, &crossing.other_y, &crossing.other_y}) y.add(*sample);
    return std::pair(find_repeats(x, crossing.within_one_call() ? x : y), x.changes());
  };
  const auto repeats = repeats_of(host);
  RC_ASSERT(repeats_of(gpu) == repeats);
  RC_ASSERT(repeat_evidence(gpu, repeats.first) == repeat_evidence(host, repeats.first));
  for (const int64_t length : {1, 3, 4, 5, 40})
    RC_ASSERT(shared_runs(gpu, length) == shared_runs(host, length));
  for (const int64_t lag : {int64_t{-5}, int64_t{1}, host.y.size() - planted.copied}) {
    RC_ASSERT(correlation_at(gpu, lag).z == correlation_at(host, lag).z);
    RC_ASSERT(correlation_at(gpu, lag).coefficient == correlation_at(host, lag).coefficient);
  }
  if (host.x.size() > device::kTransformLength || *between(0, 1) == 0)
    assert_same_peaks(host, gpu, device::kTransformLength);
  assert_same_peaks(host, gpu, 1 << 14);
}

TEST_F(StatisticsOnGpu, TheSearchesCountTheSame) {
  for_all(40, [] { assert_same_counts(any_planted(150'000)); });
  for_all(2, [] { assert_same_counts({DType::u32, 0, 2'500'003, 1'200'000, *between(1, 99999)}); });
}

std::string verdict_of(Planted planted, bool may_use_gpu) {
  const auto failure = find_dependence(planted.pairing(may_use_gpu), 3, 1e-4, Effort::standard);
  return failure ? failure->seen : "";
}

TEST_F(StatisticsOnGpu, TheSearchesGiveTheSameVerdictsInTheSameWords) {
  std::array<int, 2> verdicts{};
  for_all(40, [&] {
    const Planted planted = any_planted(20'000);
    const std::string verdict = verdict_of(planted, false);
    RC_ASSERT(verdict_of(planted, true) == verdict);
    ++verdicts.at(verdict.empty() ? 0 : 1);
  });
  EXPECT_THAT(verdicts, ::testing::Each(::testing::Gt(4)));
}

TEST_F(StatisticsOnGpu, WithNoRoomLeftTheHostGivesTheVerdict) {
  const Planted planted{DType::u32, 0, 100'000, 100'000, 1};
  const std::string verdict = verdict_of(planted, false);
  ASSERT_THAT(verdict, ::testing::HasSubstr("1 of the 100000 elements"));
  const device::Buffer<std::byte> all_but_a_little(static_cast<int64_t>(device::room()) -
                                                   1'000'000);
  EXPECT_EQ(verdict_of(planted, true), verdict);
}

}  // namespace
}  // namespace rngcheck::contracts
