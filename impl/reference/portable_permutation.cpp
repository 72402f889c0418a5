#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "impl/base/sampling_constants.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/portable.hpp"
#include "impl/reference/portable_words.hpp"

namespace rngcheck::reference {
namespace {

std::vector<int64_t> by_swaps(int64_t n, Words words) {
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i < n; ++i)
    std::swap(order[i], order[i + static_cast<int64_t>(words.below(n - i))]);
  return order;
}

class Network {
 public:
  Network(int64_t n, Words words) {
    while (2 * columns_ * columns_ < static_cast<uint64_t>(n)) columns_ *= 2;
    rows_ = (n + columns_ - 1) / columns_;
    for (uint64_t& key : keys_) key = words.next();
  }

  int64_t operator()(int64_t index) const {
    uint64_t row = index / columns_;
    uint64_t column = index % columns_;
    for (int round = 0; round < detail::kFeistelRounds; round += 2) {
      row = (row + step(column, keys_[round], rows_)) % rows_;
      column = (column + step(row, keys_[round + 1], columns_)) % columns_;
    }
    return static_cast<int64_t>(row * columns_ + column);
  }

 private:
  static uint64_t step(uint64_t value, uint64_t key, uint64_t bound) {
    constexpr uint64_t kWord = uint64_t{1} << 32;
    const uint64_t h = (value * detail::kPhiloxMultiplier0 + key) % kWord;
    return (h ^ h / 65536) * detail::kPhiloxMultiplier1 % kWord * bound / kWord;
  }

  uint64_t columns_ = 1;
  uint64_t rows_ = 0;
  std::array<uint64_t, detail::kFeistelRounds> keys_{};
};

}  // namespace

void portable_permutation(const Tensor& out, portable::Shard shard, Position start) {
  Words block(start);
  const uint64_t seed = block.next(64);
  const Words words(Position{seed, block.next(64), 0});
  const int64_t count = out.size();
  if (shard.n <= detail::kMostSwapped) {
    const std::vector<int64_t> order = by_swaps(shard.n, words);
    for (int64_t i = 0; i < count; ++i) store_bits(out, i, order[shard.first + i]);
    return;
  }
  const Network network(shard.n, words);
  for (int64_t i = 0; i < count; ++i) {
    int64_t index = network(shard.first + i);
    while (index >= shard.n) index = network(index);
    store_bits(out, i, index);
  }
}

}  // namespace rngcheck::reference
