#include "contracts/laws/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/not_covered.hpp"
#include "contracts/statistics/roundings.hpp"
#include "contracts/statistics/support.hpp"
#include "contracts/support/mix.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

std::optional<Failure> judge_calls(RoundingTally& tally, Draws& draws, int64_t calls) {
  const int64_t learning = std::clamp<int64_t>(calls / 4, 12, 256);
  for (int64_t call = 0; call < learning; ++call) tally.learn(draws.next());
  for (int64_t call = 0; call < std::max(calls - learning, learning); ++call)
    tally.count(draws.next());
  return tally.judge(draws.alpha / 2);
}

class RoundingLaw final : public Expectation {
 public:
  explicit RoundingLaw(Array input)
      : Expectation(std::string(kRounding), {}), input_(std::move(input)), values_(input_.size()) {
    for_each_run(input_, [&](int64_t first, std::span<const double> run) {
      std::ranges::copy(run, values_.begin() + first);
    });
  }

  const Array& input() const { return input_; }

  /// Only an input beyond the grid may overflow.
  std::optional<Outlier> first_outside(const Array& output) const override {
    if (!first_not_finite(output)) return std::nullopt;
    double largest = 0;
    for (int64_t i = 0; i < output.size(); ++i) {
      if (std::isfinite(output.value(i))) largest = std::max(largest, std::abs(output.value(i)));
    }
    for (int64_t i = 0; i < output.size(); ++i) {
      if (!std::isfinite(output.value(i)) && std::abs(values_[i]) <= largest)
        return Outlier{i, cat("one of the two values around ", values_[i])};
    }
    return std::nullopt;
  }

  /// Its inputs may all be exact.
  Rarity rarity(DType /*dtype*/) const override { return {0.25, 0}; }
  Judging judging() const override { return Judging::by_repetition; }
  bool is_tied_to_places() const override { return true; }

  std::optional<Failure> judge(Draws& draws) const override {
    RoundingTally tally(input_);
    if (auto failure = judge_calls(tally, draws, draws.calls)) return failure;
    if (tally.informative() == 0)
      throw TooLittleData("no input lies between two values of the grid");
    if (tally.saturated() > input_.size() / 64 + 2)
      draws.notes.insert("not the inputs beyond its largest output");
    if (!draws.replace_input) return std::nullopt;

    // Its own outputs are on the grid, whatever that is.
    Array exact = input_;
    const Array& output = draws.next();
    for (int64_t i = 0, size = exact.size(); i < size; ++i) {
      if (std::isfinite(output.value(i))) exact.set_value(i, output.value(i));
    }
    draws.replace_input(exact);
    RoundingTally again(exact, tally.finest());
    std::optional<Failure> failure = judge_calls(again, draws, draws.calls / 2);
    if (failure) {
      failure->seen = cat("with one of its outputs as the input, ", failure->seen);
      failure->index.reset();
    }
    return failure;
  }

  /// Noise is added to the value or to its magnitude.
  std::optional<Array> noise(const Array& output, uint64_t turn) const override {
    const bool by_size = turn % 2 == 0;
    Array ups({cat(by_size ? "the step outward of " : "the step up of ", output.operand.name),
               DType::u8, output.operand.shape});
    for_each_run(output, [&](int64_t first, std::span<const double> run) {
      for (const double value : run) {
        const double input = values_[first];
        ups.bytes[first++] = std::byte{by_size && input < 0 ? value < input : value > input};
      }
    });
    return ups;
  }

 private:
  Array input_;
  std::vector<double> values_;
};

/// From below the subnormals of a narrow format to its top. A wide one may stand for fp4.
std::pair<int, int> exponents_for(DType dtype) {
  static const std::map<DType, std::pair<int, int>> narrow = {{DType::f16, {-26, 14}},
                                                              {DType::bf16, {-100, 100}},
                                                              {DType::f8e4m3, {-11, 7}},
                                                              {DType::f8e5m2, {-18, 14}}};
  if (narrow.contains(dtype)) return narrow.at(dtype);
  return is_float(dtype) ? std::pair(-10, 1) : std::pair(-4, 5);
}

}  // namespace

void validate_rounded(const Operand& input, const Operand& output) {
  if (!is_float(input.dtype)) refuse("'rounding' needs an input 0 of floats, not ", input.dtype);
  if (element_count(input.shape) != element_count(output.shape)) {
    refuse("'rounding' needs an input 0 with the output's shape [", join(output.shape), "], not [",
           join(input.shape), ']');
  }
}

Expected make_rounding(Array input) { return std::make_shared<RoundingLaw>(std::move(input)); }

const Array* rounded_input(const Expected& law) {
  const auto* const rounding = dynamic_cast<const RoundingLaw*>(law.get());
  return rounding != nullptr ? &rounding->input() : nullptr;
}

void fill_for_rounding(Array& input, DType output) {
  auto [least, most] = exponents_for(output);
  if (input.dtype() != DType::bf16 && size_of(input.dtype()) < 4) most = std::min(most, 7);
  const bool has_sign = to_text(output).front() != 'u';
  for (int64_t i = 0, size = input.size(); i < size; ++i) {
    const uint64_t hash = mix(i + 1);
    const int exponent = (hash & 2) != 0 ? least + static_cast<int>(mix(hash) % (most - least + 1))
                                         : static_cast<int>(mix(hash) % 4) - 2;
    const double magnitude = std::ldexp(1 + static_cast<double>(hash >> 12) * 0x1p-52, exponent);
    input.set_value(i, has_sign && hash % 2 != 0 ? -magnitude : magnitude);
  }
}

}  // namespace rngcheck::contracts
