#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

#include "impl/cpu/portable.hpp"
#include "impl/cpu/sampling_simd.hpp"
#include "impl/cpu/shares.hpp"
#include "impl/shared/integer_list.hpp"

namespace rngcheck::cpu {
namespace {

void permute_by_swaps(const Tensor& out, portable::Shard shard, Position stream) {
  const auto n = static_cast<int>(shard.n);
  std::array<uint32_t, 2 * detail::kMostSwapped> words;
  generate_words(stream, 2 * shard.n, words.data());
  std::array<int, detail::kMostSwapped> order;
  std::iota(order.begin(), order.begin() + n, 0);
  const uint32_t* pair = words.data();
  for (int i = 0; i < n; ++i, pair += 2)
    std::swap(order[i], order[detail::swap_partner(i, n, pair[0], pair[1])]);
  const detail::IntegerList indices(out);
  for (int64_t i = 0; i < indices.size; ++i)
    indices.set(i * out.strides[0], order[shard.first + i]);
}

}  // namespace

void portable_permutation(const Tensor& out, portable::Shard shard, Position start, int workers) {
  std::array<uint32_t, kWordsPerBlock> block;
  generate_words(start, block.size(), block.data());
  const Position stream = detail::shuffle_stream(block[0], block[1], block[2], block[3]);
  if (shard.n <= detail::kMostSwapped) return permute_by_swaps(out, shard, stream);

  std::array<uint32_t, detail::kFeistelRounds> keys;
  generate_words(stream, keys.size(), keys.data());
  const detail::Feistel network(shard.n);
  share_out(out.size(), workers, [&](Share share) {
    ChunkView view(out);
    share.for_each_chunk([&](Chunk chunk) {
      view.write(chunk, [&](void* indices) {
        shuffle_indices(network, keys.data(), shard.first + chunk.first, chunk.count, out.dtype,
                        indices);
      });
    });
  });
}

}  // namespace rngcheck::cpu
