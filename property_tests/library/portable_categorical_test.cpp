#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "impl/reference/philox.hpp"
#include "impl/shared/portable_tickets.hpp"
#include "property_tests/library/operator_support.hpp"
#include "property_tests/library/portable_targets.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::testing {
namespace {

using Values = std::vector<double>;

constexpr uint64_t kSeed = 77;

Buffer buffer_of(Backend backend, DType dtype, const Values& values) {
  std::vector<uint64_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), [&](double x) { return bits_of(dtype, x); });
  return {backend, dtype, bits};
}

/// A row for each offset, all under kSeed. One row of values serves for all.
struct Table {
  Table(Backend backend, const Values& values, int64_t classes, const Integers& row_offsets,
        bool logits = false, DType dtype = DType::f32)
      : weights(buffer_of(backend, dtype, values)),
        seeds(backend, DType::u32, Integers(row_offsets.size(), kSeed)),
        offsets(backend, DType::i64, row_offsets),
        out(backend, DType::i64, Integers(row_offsets.size(), kDirt)) {
    const std::array<int64_t, 2> shape = {std::ssize(row_offsets), classes};
    const std::array<int64_t, 2> strides = {std::ssize(values) == classes ? 0 : classes, 1};
    const Tensor& flat = weights.tensor();
    operands = {Tensor::strided(flat.data, dtype, shape, strides, flat.device), seeds.tensor(),
                offsets.tensor(), out.tensor(), logits};
  }

  Integers draw(Backend backend) const {
    portable::categorical(operands, {.backend = backend});
    return out.elements();
  }

  Buffer weights;
  GuardedTensor seeds;
  GuardedTensor offsets;
  GuardedTensor out;
  portable::CategoricalOperands operands;
};

Integers counting(int64_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// The two numbers of [0, 1) that a row draws, at an offset that is a multiple of 4.
std::array<double, 2> units_at(int64_t offset) {
  const reference::Block words = reference::philox_block(kSeed, 0, offset / 4);
  return {words[1] * 0x1p-32 + words[0] * 0x1p-64, words[3] * 0x1p-32 + words[2] * 0x1p-64};
}

class Categorical : public OnEachTarget {
 protected:
  static Integers drawn(const Values& row, const Integers& offsets, bool logits = false,
                        DType dtype = DType::f32) {
    return Table(backend(), row, std::ssize(row), offsets, logits, dtype).draw(backend());
  }
};

// One draw in 1850 falls there, so the offsets are those whose first number is near enough to 1.
TEST_P(Categorical, ALongTailGetsItsShareAndEachPartOfItToo) {
  constexpr int64_t kTail = 262'144;
  const double each = std::exp(-20.0);
  const double total = 1 + kTail * each;
  Integers offsets;
  Integers groups;
  for (int64_t offset = 0; offsets.size() < 60; offset += 4) {
    const double past_head = units_at(offset)[0] * total - 1;
    if (past_head < -kTail * each / 2) continue;
    offsets.push_back(offset);
    groups.push_back(past_head < 0 ? 0 : static_cast<int64_t>(1 + past_head / each) / 1024);
  }
  EXPECT_GT(std::ssize(groups) - std::ranges::count(groups, 0), 30);
  for (const bool logits : {false, true}) {
    Values row(1 + kTail, logits ? -20 : each);
    row[0] = logits ? 0 : 1;
    Integers classes = drawn(row, offsets, logits);
    for (int64_t& index : classes) index /= 1024;
    EXPECT_EQ(classes, groups);
  }
}

TEST_P(Categorical, SumsPast64BitsAreExact) {
  constexpr int64_t kGroups = 2100;
  const Integers offsets = {0, 4, 8};
  Integers expected;
  for (const int64_t offset : offsets) {
    const auto [group, member] = units_at(offset);
    expected.push_back(static_cast<int64_t>(group * kGroups) * 1024 +
                       static_cast<int64_t>(member * 1024));
  }
  EXPECT_EQ(drawn(Values(kGroups * 1024, 0x1.fffffep127), offsets), expected);
}

TEST_P(Categorical, OnlyAClassWithWeightIsDrawnHoweverSmallThatIs) {
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32}) {
    for (const int64_t only : {0, 1, 1023, 1024, 2500, 3000}) {
      Values weights(3001, -0.0);
      weights[only] = value_of(dtype, 1);
      EXPECT_THAT(drawn(weights, counting(8), false, dtype), ::testing::Each(only));
      Values logits(3001, -INFINITY);
      logits[only] = -value_of(dtype, bits_of(dtype, INFINITY) - 1);
      EXPECT_THAT(drawn(logits, counting(8), true, dtype), ::testing::Each(only));
    }
  }
}

TEST_P(Categorical, PaddingAndAnExactScaleOrShiftChangeNothing) {
  std::mt19937 random(1);
  Values row(2500);
  for (double& value : row) value = static_cast<double>(random() % 4096) / 256;
  const auto changed = [&](double factor, double shift, double padding) {
    Values other(40'000, padding);
    std::ranges::transform(row, other.begin(), [&](double x) { return x * factor + shift; });
    return other;
  };
  const Integers offsets = counting(40);
  for (const double factor : {0x1p-140, 0x1p120})
    EXPECT_EQ(drawn(changed(factor, 0, 0), offsets), drawn(row, offsets));
  for (const double padding : {-double{INFINITY}, -3e38, -1e9})
    EXPECT_EQ(drawn(changed(1, -30'000, padding), offsets, true), drawn(row, offsets, true));
}

TEST_P(Categorical, AgreesWithTheReferenceOnRowsOfAnyLengthAndSpread) {
  std::mt19937 random(2);
  for (const int64_t classes : {1, 33, 1024, 1025, 32 * 1024 + 8, 50'257}) {
    for (const DType dtype : {DType::f16, DType::bf16, DType::f32}) {
      for (const bool logits : {false, true}) {
        Values values(5 * classes);
        for (double& value : values) {
          const double logit = std::normal_distribution(-5.0, 3.0)(random);
          value = logits ? logit : std::exp(std::min(logit, 9.0)) + 1e-7;
        }
        const auto on = [&](Backend chosen) {
          return Table(chosen, values, classes, {0, 1, -1, 1LL << 40, 6}, logits, dtype)
              .draw(chosen);
        };
        EXPECT_EQ(on(backend()), on(Backend::reference)) << classes << to_text(dtype) << logits;
      }
    }
  }
}

TEST_P(Categorical, TheFirstBadRowIsRefusedWithItsValue) {
  constexpr int64_t kClasses = 1500;
  const auto expect_refused = [&](bool logits, double rest, double odd, const char* words) {
    Values values(4 * kClasses, 1);
    std::fill_n(values.begin() + kClasses, kClasses, rest);
    values[kClasses + 1100] = values[kClasses + 1400] = odd;
    values[3 * kClasses] = NAN;
    const Table table(backend(), values, kClasses, counting(4), logits);
    RNGCHECK_EXPECT_REFUSED(table.draw(backend()), words);
    if (backend() != Backend::cuda) {
      EXPECT_THAT(table.out.elements(), ::testing::Each(kDirt));
      return;
    }
    const Integers sound = drawn(Values(kClasses, 1), counting(4), logits);
    EXPECT_THAT(table.out.elements(), ::testing::ElementsAre(sound[0], -1, sound[2], -1));
  };
  expect_refused(false, 1, -0.1, "row 1 has the weight -0.1 for class 1100;");
  expect_refused(false, 0, -1e-45, "row 1 has the weight -1e-45 for class 1100;");
  expect_refused(false, 1, NAN, "row 1 has the weight nan for class 1100;");
  expect_refused(false, 1, INFINITY, "row 1 has the weight inf for class 1100;");
  expect_refused(false, 0, -0.0, "row 1 has the weight 0 for every class");
  expect_refused(true, -INFINITY, NAN, "row 1 has the logit nan for class 1100;");
  expect_refused(true, 1, INFINITY, "row 1 has the logit inf for class 1100;");
  expect_refused(true, -INFINITY, -INFINITY, "row 1 has the logit -inf for every class");
}

INSTANTIATE_TEST_SUITE_P(, Categorical, ::testing::ValuesIn(all_targets()), target_name);

TEST(CategoricalLevels, TheExponentialIsWithinTwoInTenMillion) {
  const detail::LogitScale scale(0);
  EXPECT_EQ(scale.level(0), 1);
  for (uint32_t bits = 0x80000000; std::bit_cast<float>(bits) >= -64; bits += 101) {
    const auto logit = std::bit_cast<float>(bits);
    ASSERT_NEAR(scale.level(logit) / std::exp(double{logit}), 1, 2e-7) << logit;
  }
}

TEST(CategoricalCall, NeighbouringOffsetsAreUnrelated) {
  constexpr int64_t kRows = 40'000;
  const Integers classes = Table(Backend::cpu, {1, 1}, 2, counting(kRows)).draw(Backend::cpu);
  for (const int64_t lag : {1, 2, 3, 4}) {
    int64_t same = 0;
    for (int64_t row = lag; row < kRows; ++row) same += classes[row] == classes[row - lag] ? 1 : 0;
    EXPECT_NEAR(same, kRows / 2.0, 2.5 * std::sqrt(kRows)) << lag;
  }
}

TEST(CategoricalCall, MismatchedOperandsAreRefused) {
  const Table table(Backend::cpu, Values(12, 1), 4, counting(3));
  const auto expect_refused = [&](const auto& change, const char* words) {
    portable::CategoricalOperands operands = table.operands;
    change(operands);
    RNGCHECK_EXPECT_REFUSED(portable::categorical(operands), words);
  };
  expect_refused([](auto& o) { o.seeds.shape[0] = 2; }, "the seeds must have the shape [3]");
  expect_refused([](auto& o) { o.offsets.rank = 0; }, "the offsets must have the shape [3]");
  expect_refused([](auto& o) { o.out.shape[0] = 1; }, "the output must have the shape [3]");
  expect_refused([](auto& o) { o.weights.shape[1] = 0; }, "have no classes");
  expect_refused([](auto& o) { o.weights.dtype = DType::i32; }, "f32, f16 or bf16, not i32");
  expect_refused([](auto& o) { o.seeds.dtype = DType::f32; }, "32 or 64 bits, not f32");
  expect_refused([](auto& o) { o.out.dtype = DType::i32; }, "must be i64, not i32");
  expect_refused([](auto& o) { o.out = o.offsets; }, "overlaps the offsets");
  expect_refused([](auto& o) { o.seeds.device = Device::cuda(); }, "must be on cpu");
  EXPECT_THAT(table.out.elements(), ::testing::Each(kDirt));
}

TEST(CategoricalGpu, AGraphReadsFreshOffsetsAndReportsBadRowsOnce) {
  RNGCHECK_NEEDS_GPU();
  const Values row(5000, 1);
  const Table table(Backend::cuda, row, 5000, {0, 1, 2});
  const cuda::Handle stream = cuda::make_stream(0);
  const auto op = portable::prepare_categorical(table.operands);
  const cuda::Handle graph =
      cuda::capture(stream.get(), [&] { op->run({.stream = stream.get()}); });

  const GuardedTensor later(Backend::cuda, DType::i64, Integers{7, 8, 9});
  overwrite_on_device(table.offsets, later, stream.get());
  cuda::replay(graph, stream.get());
  op->check(stream.get());
  EXPECT_EQ(table.out.elements(), Table(Backend::cpu, row, 5000, {7, 8, 9}).draw(Backend::cpu));

  cuda::fill_bytes(table.weights.tensor().data, 0xff, sizeof(float), stream.get());
  cuda::replay(graph, stream.get());
  RNGCHECK_EXPECT_REFUSED(op->check(stream.get()), "row 0 has the weight nan for class 0");
  EXPECT_NO_THROW(op->check(stream.get()));
}

}  // namespace
}  // namespace rngcheck::testing
