#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "impl/base/key_sort_spec.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/portable_words.hpp"

namespace rngcheck::reference {

void sort_indices(const detail::KeySort& sort, const Tensor& out) {
  const int64_t n = out.size();
  std::vector<uint64_t> keys(n);
  sort.draw_keys(Tensor::flat(keys.data(), DType::i64, n));
  std::vector<std::pair<uint64_t, int64_t>> order(n);
  for (int64_t i = 0; i < n; ++i) order[i] = {keys[i] % (uint64_t{1} << sort.bits), i};
  std::ranges::sort(order);
  for (int64_t first = 0, end = 0; first < n; first = end) {
    while (end < n && order[end].first == order[first].first) ++end;
    Words words(Position{sort.seed, static_cast<uint64_t>(first), sort.offset});
    for (int64_t i = end - first - 1; i > 0; --i)
      std::swap(order[first + i], order[first + words.next() % (i + 1)]);
  }
  for (int64_t i = 0; i < n; ++i) store_bits(out, i, order[i].second);
}

}  // namespace rngcheck::reference
