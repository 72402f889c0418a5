#include "impl/reference/grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "impl/base/float_environment.hpp"
#include "impl/reference/cuda_maths.hpp"
#include "impl/reference/curand_transforms.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/fill_by_rule.hpp"
#include "impl/reference/philox.hpp"

namespace rngcheck::reference {
namespace {

using detail::Grid;

/// The four words that an element's value is made from, and which of their values it is.
struct Lane {
  Block words;
  int64_t index;
};

/// Words `4 * number` to `4 * number + 3` of a thread, counted from the launch's offset.
Block words_of(const Grid& grid, int64_t thread, int64_t number) {
  const uint64_t block = grid.offset / 4 + number;
  const uint64_t skipped = grid.offset % 4;
  const Block first = philox_block(grid.seed, thread, block);
  if (skipped == 0) return first;
  const Block second = philox_block(grid.seed, thread, block + 1);
  Block words{};
  for (size_t i = 0; i < 4; ++i) {
    words[i] = skipped + i < 4 ? first[skipped + i] : second[skipped + i - 4];
  }
  return words;
}

/// Four words make `lanes` values.
Lane lane_of(const Grid& grid, int64_t element, int lanes) {
  const int64_t turn = element / grid.turn;
  const int64_t earlier_turns = turn / grid.threads;
  const int values_a_turn = grid.turn == 2 && !grid.keeps_words ? 4 : grid.turn;
  const int64_t value = earlier_turns * values_a_turn + element % grid.turn;
  return {words_of(grid, turn % grid.threads, value / lanes), value % lanes};
}

uint32_t word_of(const Grid& grid, int64_t element) {
  const Lane lane = lane_of(grid, element, 4);
  return lane.words[lane.index];
}

std::array<uint32_t, 2> word_pair_of(const Grid& grid, int64_t element) {
  const Lane lane = lane_of(grid, element, 2);
  return {lane.words[2 * lane.index], lane.words[2 * lane.index + 1]};
}

float logarithm_of(float u) { return cuda_fast_log(u); }
double logarithm_of(double u) { return cuda_log(u); }

/// The bits of one element under each transform.
template <class Real>
struct GridElement {
  const Grid& grid;
  DType dtype;
  int64_t element;

  Real unit() const {
    if constexpr (std::is_same_v<Real, float>) {
      return curand_unit(word_of(grid, element));
    } else {
      const auto [first, second] = word_pair_of(grid, element);
      return curand_unit(first, second);
    }
  }

  Real normal() const {
    if constexpr (std::is_same_v<Real, float>) {
      const auto [words, lane] = lane_of(grid, element, 4);
      const int64_t pair = lane / 2;
      return curand_normals(words[2 * pair], words[2 * pair + 1])[lane % 2];
    } else {
      const auto [words, lane] = lane_of(grid, element, 2);
      return curand_normals(words)[lane];
    }
  }

  uint64_t operator()(const detail::UniformFoldedAtHigh& uniform) const {
    const uint64_t bits = bits_of(dtype, std::fma(unit(), Real(uniform.span), Real(uniform.low)));
    return value_of(dtype, bits) == uniform.high ? bits_of(dtype, uniform.low) : bits;
  }

  uint64_t operator()(const detail::UniformFoldedAtOne& uniform) const {
    const Real u = unit();
    const auto low = Real(uniform.low);
    return bits_of(dtype, u == 1 ? low : std::fma(u, Real(uniform.span), low));
  }

  uint64_t operator()(const detail::ScaledNormal& scaled) const {
    return bits_of(dtype, std::fma(normal(), Real(scaled.std), Real(scaled.mean)));
  }

  uint64_t operator()(const detail::ScaledLogarithm& scaled) const {
    constexpr Real kGap = std::numeric_limits<Real>::epsilon() / 2;
    const Real u = unit();
    const Real logarithm = u >= 1 - kGap ? -kGap : logarithm_of(u);
    return bits_of(dtype, Real(scaled.factor) * logarithm);
  }

  uint64_t operator()(const detail::ScaledComplementLogarithm& scaled) const {
    const uint32_t word = word_of(grid, element);
    const float u = curand_unit(word);
    const float standard = word < detail::ScaledComplementLogarithm::kFirstLargeWord
                               ? u * std::fma(u, std::fma(u, 1.F / 3, 0.5F), 1.F)
                               : -cuda_fast_log(curand_unit(~word));
    return bits_of(dtype, float(scaled.factor) * std::max(standard, float(scaled.least)));
  }

  uint64_t operator()(const detail::UnitBelow& below) const {
    return bits_of(dtype, unit() < below.p ? 1 : 0);
  }

  uint64_t operator()(const detail::UnitAtMost& at_most) const {
    return bits_of(dtype, curand_unit(word_of(grid, element)) <= at_most.p ? 1 : 0);
  }

  uint64_t operator()(const detail::Remainder& remainder) const {
    const auto low = static_cast<uint64_t>(remainder.low);
    if (!remainder.two_words) return low + word_of(grid, element) % remainder.range;
    const auto [high_half, low_half] = word_pair_of(grid, element);
    return low + (uint64_t{high_half} << 32 | low_half) % remainder.range;
  }
};

void store_masked(const detail::Masking& masking, const Operands& operands, int64_t index,
                  bool kept) {
  const double input = load(*operands.input, index);
  const double dropped = masking.multiplies ? input * 0 : 0;
  const double masked = kept ? input : dropped;
  store(operands.out, index,
        operands.out.dtype == DType::f64
            ? masked * masking.scale
            : static_cast<float>(masked) * static_cast<float>(masking.scale));
}

}  // namespace

void grid_fill(const Grid& grid, const detail::GridTransform& transform, int64_t first,
               const Tensor& out) {
  fill_by_rule<GridElement>(grid, transform, first, out);
}

void grid_dropout(const Grid& grid, const detail::GridDropout& dropout, int64_t first,
                  const Operands& operands) {
  const detail::DefaultFloatEnvironment environment;
  for (int64_t i = 0, count = operands.out.size(); i < count; ++i) {
    const bool kept = curand_unit(word_of(grid, first + i)) < dropout.keep_below;
    store_masked(dropout.masking, operands, i, kept);
    if (operands.mask) store_bits(*operands.mask, i, kept ? 1 : 0);
  }
}

void apply_mask(const detail::Masking& masking, const Operands& operands) {
  const detail::DefaultFloatEnvironment environment;
  for (int64_t i = 0, count = operands.out.size(); i < count; ++i) {
    store_masked(masking, operands, i, load_bits(*operands.mask, i) != 0);
  }
}

}  // namespace rngcheck::reference
