#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "property_tests/library/operator_support.hpp"
#include "property_tests/library/portable_targets.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::testing {
namespace {

using portable::Shard;

Integers shard_of(Backend backend, DType dtype, Shard shard, int64_t count, Position start) {
  const GuardedTensor out(backend, dtype, Integers(count, kDirt), 1);
  portable::permutation_shard(out.tensor(), shard, start, {.backend = backend});
  return out.elements();
}

Integers indices_below(int64_t n) {
  Integers indices(n);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

class Permutation : public OnEachTarget {};

TEST_P(Permutation, HoldsEachIndexOnceAndAnyShardIsItsPart) {
  // A full grid, one with a last row of one cell, and both sides of the change of method.
  for (const int64_t n : {0, 1, 2, 3, 31, 1023, 1024, 1025, 1056, 2048, 2049, 4097, 100'003}) {
    SCOPED_TRACE(n);
    const Position start{static_cast<uint64_t>(n), 7, 1ULL << 40};
    Integers whole = shard_of(Backend::reference, DType::i64, {n}, n, start);
    for (const DType dtype : {DType::i32, DType::i64}) {
      for (const auto& [first, end] : {std::pair{int64_t{0}, n}, {n / 3, n / 2}, {n - n / 7, n}}) {
        EXPECT_EQ(shard_of(backend(), dtype, {n, first}, end - first, start),
                  Integers(whole.begin() + first, whole.begin() + end));
      }
    }
    std::ranges::sort(whole);
    EXPECT_EQ(whole, indices_below(n));
  }
}

TEST_P(Permutation, ShardsOfTheLongestAreDistinctAndSpreadOverAllOfIt) {
  constexpr int64_t kCount = 3000;
  for (const auto& [dtype, n] : {std::pair{DType::i32, int64_t{1} << 31},
                                 {DType::i64, (int64_t{1} << 32) + 1},
                                 {DType::i64, (int64_t{1} << 40) - 12345},
                                 {DType::i64, portable::kLongestPermutation}}) {
    SCOPED_TRACE(n);
    std::set<int64_t> seen;
    for (const int64_t first : {int64_t{0}, n / 2 - 1000, n - kCount}) {
      const Integers part = shard_of(backend(), dtype, {n, first}, kCount, {5});
      EXPECT_EQ(part, shard_of(Backend::reference, dtype, {n, first}, kCount, {5}));
      seen.insert(part.begin(), part.end());
    }
    EXPECT_EQ(seen.size(), 3 * kCount);
    EXPECT_THAT(*seen.begin(), ::testing::AllOf(::testing::Ge(0), ::testing::Lt(n / 500)));
    EXPECT_THAT(*seen.rbegin(), ::testing::AllOf(::testing::Gt(n - n / 500), ::testing::Lt(n)));
  }
}

INSTANTIATE_TEST_SUITE_P(, Permutation, ::testing::ValuesIn(all_targets()), target_name);

/// In standard deviations above its mean, for `cells` that are equally likely.
template <class Key>
double excess_of(const std::map<Key, int64_t>& counts, double cells, double total) {
  double squares = 0;
  for (const auto& [key, count] : counts) squares += static_cast<double>(count * count);
  return (squares * cells / total - total - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

Integers drawn(int64_t n, uint64_t seed) {
  Integers order(n);
  portable::permutation(Tensor::flat(order.data(), DType::i64, n), Position{seed});
  return order;
}

TEST(PermutationLaw, EveryArrangementOfUpToEightIsAsLikely) {
  constexpr int kDraws = 1'000'000;
  for (int64_t n = 2, arrangements = 2; n <= 8; arrangements *= ++n) {
    std::map<int64_t, int64_t> counts;
    for (int seed = 0; seed < kDraws; ++seed) {
      const Integers order = drawn(n, seed);
      ++counts[std::accumulate(order.begin(), order.end(), int64_t{0},
                               [](int64_t code, int64_t index) { return 8 * code + index; })];
    }
    EXPECT_EQ(counts.size(), arrangements);
    EXPECT_LT(excess_of(counts, arrangements, kDraws), 6) << n;
  }
}

// The smallest grids are where too few rounds show: 6 of them fail this.
TEST(PermutationLaw, IndicesARowApartLandAnyDistanceApart) {
  constexpr int kSeeds = 120'000;
  constexpr int64_t kColumns = 32;
  for (const int64_t n : {1056, 2048}) {
    std::map<int64_t, int64_t> distances;
    std::vector<int64_t> counts(n);
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Integers order = drawn(n, seed);
      for (int64_t i = 0; i + kColumns < n; ++i) ++counts[(order[i + kColumns] - order[i] + n) % n];
    }
    for (int64_t distance = 1; distance < n; ++distance) distances[distance] = counts[distance];
    EXPECT_LT(excess_of(distances, n - 1, double{kSeeds} * (n - kColumns)), 6) << n;
  }
}

// A network that only XORs its halves, or whose sides are both odd, makes even permutations alone.
TEST(PermutationLaw, HalfAreOdd) {
  constexpr int kSeeds = 4000;
  for (const int64_t n : {1025, 1056, 33 * 33, 4096}) {
    int odd = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      Integers order = drawn(n, seed);
      int64_t swaps = 0;
      for (int64_t i = 0; i < n; ++i) {
        for (; order[i] != i; ++swaps) std::swap(order[i], order[order[i]]);
      }
      odd += static_cast<int>(swaps % 2);
    }
    EXPECT_NEAR(odd, kSeeds / 2.0, 2.5 * std::sqrt(kSeeds)) << n;
  }
}

TEST(PermutationCall, TakesFourWordsWhateverItsShard) {
  Generator generator;
  Integers order(5);
  portable::permutation(Tensor::flat(order.data(), DType::i64, 5), generator);
  portable::permutation_shard(Tensor::flat(nullptr, DType::i64, 0), {1 << 30, 77}, generator);
  EXPECT_EQ(generator.position().offset, 8U);
}

TEST(PermutationCall, BadInputChangesNothing) {
  Generator generator;
  Integers memory(6, kDirt);
  const auto run = [&](DType dtype, const Integers& shape, Shard shard) {
    portable::permutation_shard(Tensor::dense(memory.data(), dtype, shape), shard, generator);
  };
  RNGCHECK_EXPECT_REFUSED(run(DType::i32, {6}, {(int64_t{1} << 31) + 1}), "beyond i32; use i64");
  RNGCHECK_EXPECT_REFUSED(run(DType::i64, {6}, {(int64_t{1} << 40) + 1}), "not 1099511627777");
  RNGCHECK_EXPECT_REFUSED(run(DType::i64, {6}, {-1}), "not -1");
  RNGCHECK_EXPECT_REFUSED(run(DType::f32, {6}, {6}), "i32 or i64, not f32");
  RNGCHECK_EXPECT_REFUSED(run(DType::i64, {2, 3}, {6}), "one axis, not the shape [2, 3]");
  RNGCHECK_EXPECT_REFUSED(run(DType::i64, {6}, {10, 5}), "6 elements from 5");
  RNGCHECK_EXPECT_REFUSED(run(DType::i64, {6}, {10, -1}), "from -1");
  EXPECT_EQ(generator.position().offset, 0U);
  EXPECT_EQ(memory, Integers(6, kDirt));
}

}  // namespace
}  // namespace rngcheck::testing
