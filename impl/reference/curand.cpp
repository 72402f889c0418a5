// Which word of which subsequence cuRAND's host API puts at each place of its output.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "impl/base/curand_backends.hpp"
#include "impl/base/float_environment.hpp"
#include "impl/reference/curand_transforms.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/mtgp32.hpp"
#include "impl/reference/philox.hpp"
#include "impl/reference/xorwow.hpp"

namespace rngcheck::reference {
namespace {

uint64_t curand_element(DType dtype, uint32_t word) {
  if (dtype == DType::f32) return std::bit_cast<uint32_t>(curand_unit(word));
  if (dtype == DType::f64) return std::bit_cast<uint64_t>((word + 1.0) * 0x1p-32);
  return word;
}

/// Asks for the words in order.
void store_words(const Tensor& out, uint64_t first, auto&& word_at) {
  const detail::DefaultFloatEnvironment environment;
  const int64_t n = out.size();
  for (int64_t i = 0; i < n; ++i) store_bits(out, i, curand_element(out.dtype, word_at(first + i)));
}

/// The subsequences take turns, a block each.
void fill_philox(uint64_t seed, uint64_t first, const Tensor& out, const Execution& /*unused*/) {
  constexpr uint64_t kCount = detail::kCurandPhiloxSubsequences;
  Block block{};
  store_words(out, first, [&](uint64_t i) {
    if (i == first || i % 4 == 0) block = philox_block(seed, i / 4 % kCount, i / 4 / kCount);
    return block[i % 4];
  });
}

/// The subsequences take turns, a word each.
void fill_xorwow(uint64_t seed, uint64_t first, const Tensor& out, const Execution& /*unused*/) {
  constexpr uint64_t kCount = detail::kCurandXorwowSubsequences;
  const uint64_t end = first + std::min<uint64_t>(out.size(), kCount);
  std::vector<Xorwow> engines;
  for (uint64_t i = first; i < end; ++i) {
    engines.push_back(i == first || i % kCount == 0 ? Xorwow(seed, i % kCount, i / kCount)
                                                    : engines.back().in_next_subsequence());
  }
  store_words(out, first, [&](uint64_t i) { return engines[(i - first) % kCount].next(); });
}

/// The streams take turns, 256 words each. They are kept between calls, as none can jump.
class Mtgp32Fill {
 public:
  void operator()(uint64_t seed, uint64_t first, const Tensor& out, const Execution& /*unused*/) {
    if (seed != seed_) streams_.clear();
    streams_.resize(kCount);
    seed_ = seed;
    store_words(out, first, [this](uint64_t i) {
      return word(i / kTurn % kCount, i / kTurn / kCount * kTurn + i % kTurn);
    });
  }

 private:
  static constexpr uint64_t kCount = detail::kCurandMtgp32Streams;
  static constexpr uint64_t kTurn = detail::kCurandMtgp32Turn;

  uint32_t word(uint64_t stream, uint64_t index) {
    std::optional<Mtgp32>& engine = streams_[stream];
    if (!engine || engine->words_given() > index) {
      engine.emplace(detail::kMtgp32Parameters[stream],
                     static_cast<uint32_t>((seed_ ^ (seed_ >> 32)) + stream + 1));
    }
    while (engine->words_given() < index) engine->next();
    return engine->next();
  }

  uint64_t seed_ = 0;
  std::vector<std::optional<Mtgp32>> streams_;
};

}  // namespace

detail::CurandFill make_curand_fill(detail::CurandEngine engine) {
  if (engine == detail::CurandEngine::mtgp32) return Mtgp32Fill();
  return engine == detail::CurandEngine::philox ? fill_philox : fill_xorwow;
}

}  // namespace rngcheck::reference
