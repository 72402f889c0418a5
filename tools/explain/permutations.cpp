// A permutation takes as long to make as it is, and does not continue the call before it. So each
// method has a quick screen for an offset, and only what passes that is made in full.
#include "tools/explain/permutations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "impl/base/twister_spec.hpp"
#include "impl/profiles/standard_ops.hpp"
#include "impl/profiles/torch/cuda_ops.hpp"
#include "impl/reference/grid.hpp"
#include "impl/reference/mersenne_twister.hpp"
#include "rngcheck/gpus.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/excerpt.hpp"

namespace rngcheck::explain {
namespace {

/// False if the call at that offset cannot give the values. It is asked about offsets in order.
using Screen = std::function<bool(uint64_t offset)>;

/// The most elements that a screen looks at.
constexpr int64_t kScreened = 16;

bool is_permutation(const Array& data) {
  if (data.dtype() != DType::i32 && data.dtype() != DType::i64) return false;
  std::vector<bool> seen(data.size());
  for (int64_t i = 0, n = data.size(); i < n; ++i) {
    const uint64_t index = data.bits(i);
    if (index >= seen.size() || seen[index]) return false;
    seen[index] = true;
  }
  return true;
}

Screen by_first_elements(const Origin& origin, const Array& data) {
  const Array head = data.slice(0, std::min(data.size(), kScreened));
  return [origin, head, generator = std::shared_ptr(generator_at(origin))](uint64_t offset) {
    generator->seek(offset);
    return HostCall(*generator, origin.request).part(0, head.size()).bytes == head.bytes;
  };
}

/// The lowest indices must come in the order of their keys, which are the same on any GPU.
Screen by_sorted_keys(const Origin& origin, const Array& data) {
  std::vector<uint64_t> order;
  for (int64_t i = 0, n = data.size(); i < n; ++i) {
    if (data.bits(i) < kScreened) order.push_back(data.bits(i));
  }
  return [order, seed = origin.seed, rule = detail::torch_sort_keys(data.size())](uint64_t offset) {
    std::array<uint64_t, kScreened> keys{};
    reference::grid_fill({seed, offset, 256}, rule.keys, 0,
                         Tensor::flat(keys.data(), DType::i64, kScreened));
    return std::ranges::is_sorted(
        order, {}, [&](uint64_t index) { return keys.at(index) % (uint64_t{1} << rule.bits); });
  };
}

/// The first two swaps give the first two elements. From the inside out, the last swap places the
/// highest index.
Screen by_swaps(const Origin& origin, const Array& data) {
  const int64_t n = data.size();
  const bool is_inside_out = n >= detail::TorchSwaps::kLeastInsideOut;
  reference::Twister32 engine(static_cast<uint32_t>(origin.seed));
  if (is_inside_out) {
    int64_t place = 0;
    while (std::cmp_not_equal(data.bits(place), n - 1)) ++place;
    engine.discard(2 * (n - 1));
    const uint64_t first_word = engine();
    return [=, words = first_word](uint64_t /*offset*/) mutable {
      words = words << 32 | engine();
      return std::cmp_equal(words % n, place);
    };
  }
  const uint64_t first = data.bits(0);
  const uint64_t second = data.bits(1) == 0 ? first : data.bits(1);
  const uint32_t first_word = engine();
  return [=, word = first_word](uint64_t /*offset*/) mutable {
    const uint32_t earlier = std::exchange(word, engine());
    return earlier % n == first && std::cmp_equal(1 + word % (n - 1), second);
  };
}

bool gives_all(const Origin& origin, const Array& data) {
  return extent_of(origin, data).length == data.size();
}

std::optional<Match> confirmed(Origin origin, const Array& data) {
  Match match{origin, {.length = data.size()}};
  if (!origin.geometry) return gives_all(origin, data) ? std::optional(match) : std::nullopt;
  // Only the number of threads counts, and only up to a thread for each element.
  std::vector<int64_t> ruled_out;
  std::optional<int64_t> fitting;
  for (const GpuModel& gpu : known_gpus()) {
    origin.geometry = gpu.geometry;
    const int64_t threads =
        std::min(int64_t{gpu.geometry.sm_count} * gpu.geometry.threads_per_sm, data.size());
    if (!fitting && std::ranges::count(ruled_out, threads) == 0) {
      if (gives_all(origin, data)) {
        fitting = threads;
        match.origin = origin;
      } else {
        ruled_out.push_back(threads);
      }
    }
    if (fitting == threads) match.gpus.emplace_back(gpu.name);
  }
  match.fits_larger_gpus = fitting == data.size();
  return fitting ? std::optional(match) : std::nullopt;
}

}  // namespace

Findings find_permutation(const Array& data, const SearchOptions& options) {
  const int64_t n = data.size();
  Findings findings{.count = n};
  if (!options.params.empty() || !is_permutation(data)) return findings;
  const double reach =
      offsets_within_reach(std::lgamma(static_cast<double>(n) + 1) / std::log(2.0));
  if (reach < 1) {
    findings.searched.emplace_back("no permutation: one so short would match by chance");
    return findings;
  }
  const auto last_offset =
      static_cast<uint64_t>(std::min(reach - 1, static_cast<double>(options.last_offset)));
  for (const auto& [name, make_screen] : {std::pair{"torch-cpu", &by_swaps},
                                          {"torch-cuda", &by_sorted_keys},
                                          {"portable", &by_first_elements}}) {
    const Profile& profile = find_profile(name);
    Origin origin{&profile, {detail::permutation_op().name, data.dtype(), n}, options.seed};
    if (n > origin.op().most_elements) continue;
    if (profile.needs_geometry) origin.geometry = known_gpus().front().geometry;
    const Screen may_give = make_screen(origin, data);
    for (; origin.offset <= last_offset;
         origin.offset += std::max<uint64_t>(profile.offset_multiple, 1)) {
      if (!may_give(origin.offset)) continue;
      if (auto match = confirmed(origin, data)) return {n, {std::move(*match)}};
    }
    findings.searched.push_back(cat(name, ": permutation ", data.dtype(), "; up to offset ",
                                    last_offset, origin.geometry ? ", on the known GPUs" : ""));
  }
  return findings;
}

}  // namespace rngcheck::explain
