#include "impl/reference/torch_cpu.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>

#include "impl/reference/cephes.hpp"
#include "impl/reference/elements.hpp"

namespace rngcheck::reference::torch_cpu {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

uint64_t two_words(Twister32& engine) {
  const uint64_t high = engine();
  return high << 32 | engine();
}

int words_of(DType dtype) { return dtype == DType::f64 ? 2 : 1; }

DType drawn_in(DType dtype, bool is_corrected) {
  return is_corrected && dtype != DType::f64 ? DType::f32 : dtype;
}

/// [0, 1), from as many low bits as the dtype's significand has.
double unit(DType dtype, Twister32& engine) {
  if (dtype == DType::f64) return static_cast<double>(two_words(engine) % (1ULL << 53)) * 0x1p-53;
  const uint32_t steps = dtype == DType::f32 ? 1 << 24 : dtype == DType::f16 ? 1 << 11 : 1 << 8;
  return static_cast<double>(engine() % steps) / steps;
}

/// `x * scale + shift`, fused, in f64 for f64 and otherwise in f32.
double fused(DType dtype, double x, double scale, double shift) {
  if (dtype == DType::f64) return std::fma(x, scale, shift);
  return std::fma(static_cast<float>(x), static_cast<float>(scale), static_cast<float>(shift));
}

// Box-Muller on two units, cosine first. Each width has its own kernel, which rounds its own way.
using Pair = std::array<double, 2>;

Pair box_muller_f64(double first, double second, Normal law) {
  const double radius = std::sqrt(-2 * std::log(1 - first));
  return {std::fma(radius * std::cos(kTurn * second), law.std, law.mean),
          std::fma(radius * std::sin(kTurn * second), law.std, law.mean)};
}

Pair box_muller_f32(float first, float second, Normal law) {
  const float radius = std::sqrt(-2 * cephes_log(1 - first));
  const auto [cosine, sine] = cephes_cos_sin(static_cast<float>(kTurn) * second);
  return {fused(DType::f32, radius * cosine, law.std, law.mean),
          fused(DType::f32, radius * sine, law.std, law.mean)};
}

/// Every step rounds to f16 or bf16.
Pair box_muller_half(DType dtype, float first, float second, Normal law) {
  const auto half = [=](double value) { return static_cast<float>(cast_value(dtype, value)); };
  const float radius = half(std::sqrt(-2 * half(std::log(1 - first))));
  const float angle = half(kTurn * second);
  const auto scaled = [&](float wave) {
    return half(half(radius * half(wave)) * law.std) + law.mean;
  };
  return {scaled(std::cos(angle)), scaled(std::sin(angle))};
}

Pair box_muller(DType dtype, double first, double second, Normal law) {
  if (dtype == DType::f64) return box_muller_f64(first, second, law);
  if (dtype == DType::f32) return box_muller_f32(first, second, law);
  return box_muller_half(dtype, first, second, law);
}

/// PyTorch draws n units and transforms them group by group. If that leaves some over, it draws
/// one more group, which replaces the last kGroup elements.
class GroupedNormal final : public Sampler<Twister32> {
 public:
  GroupedNormal(DType dtype, detail::TorchGroupedNormal law, int64_t n)
      : dtype_(dtype),
        drawn_(drawn_in(dtype, law.is_corrected)),
        law_{cast_value(drawn_, law.mean), cast_value(drawn_, law.std)},
        n_(n),
        last_group_(units_before_last_group(dtype, law, n)) {}

  uint64_t next(Twister32& engine) override {
    const bool replaced = is_ragged() && index_ >= n_ - kGroup;
    const int64_t slot = replaced ? index_ - (n_ - kGroup) : index_ % kGroup;
    const int64_t group_start = replaced ? last_group_ : index_ - slot;
    if (units_used_ <= group_start) draw_group(engine, group_start);
    ++index_;
    return cast_bits(dtype_, group_[slot]);
  }

  void skip(Twister32& engine, int64_t count) override {
    index_ += count;
    if (index_ == n_) discard_until(engine, is_ragged() ? last_group_ + kGroup : n_);
  }

 private:
  bool is_ragged() const { return n_ % kGroup != 0; }

  void discard_until(Twister32& engine, int64_t unit_index) {
    engine.discard((unit_index - units_used_) * words_of(dtype_));
    units_used_ = unit_index;
  }

  void draw_group(Twister32& engine, int64_t group_start) {
    discard_until(engine, group_start);
    for (double& slot : group_) slot = unit(drawn_, engine);
    units_used_ += kGroup;
    for (int j = 0; j < kGroup / 2; ++j) {
      const Pair pair = box_muller(drawn_, group_[j], group_[j + kGroup / 2], law_);
      group_[j] = pair[0];
      group_[j + kGroup / 2] = pair[1];
    }
  }

  DType dtype_;
  DType drawn_;
  Normal law_;
  int64_t n_;
  int64_t last_group_;
  int64_t index_ = 0;
  int64_t units_used_ = 0;
  std::array<double, kGroup> group_{};
};

}  // namespace

SamplerPtr<Twister32> uniform(DType dtype, detail::TorchUniform range) {
  const DType drawn = drawn_in(dtype, range.is_corrected);
  const double low = cast_value(drawn, range.low);
  const double span = cast_value(drawn, cast_value(drawn, range.high) - low);
  const double high = cast_value(dtype, range.high);
  return make_sampler<Twister32>(words_of(dtype), [=](Twister32& engine) {
    const uint64_t bits = cast_bits(dtype, fused(drawn, unit(drawn, engine), span, low));
    return range.is_corrected && value_of(dtype, bits) == high ? cast_bits(dtype, low) : bits;
  });
}

SamplerPtr<Twister32> randint(detail::Remainder rule) {
  return make_sampler<Twister32>(rule.two_words ? 2 : 1, [=](Twister32& engine) {
    return rule.low + (rule.two_words ? two_words(engine) : engine()) % rule.range;
  });
}

SamplerPtr<Twister32> paired_normal(DType dtype, Normal law, std::optional<double>& spare) {
  return make_sampler<Twister32>(kVaryingWords, [=, &spare](Twister32& engine) {
    std::optional<double> z = std::exchange(spare, std::nullopt);
    if (!z) {
      const double angle = kTurn * unit(DType::f64, engine);
      const double radius = std::sqrt(-2 * std::log1p(-unit(DType::f64, engine)));
      z = radius * std::cos(angle);
      spare = radius * std::sin(angle);
    }
    return cast_bits(dtype, std::fma(*z, law.std, law.mean));
  });
}

SamplerPtr<Twister32> grouped_normal(DType dtype, detail::TorchGroupedNormal law, int64_t n) {
  return std::make_unique<GroupedNormal>(dtype, law, n);
}

int64_t units_before_last_group(DType dtype, detail::TorchGroupedNormal law, int64_t n) {
  // Units that are wider than the output cannot be drawn into it, so only whole groups are drawn.
  return drawn_in(dtype, law.is_corrected) == dtype ? n : n - n % kGroup;
}

void permute(Twister32 engine, const Tensor& out) {
  const int64_t n = out.size();
  for (int64_t i = 0; i < n; ++i) store_bits(out, i, i);
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t partner = n < detail::TorchSwaps::kLeastInsideOut ? i + engine() % (n - i)
                                                                     : two_words(engine) % (i + 1);
    const uint64_t own = load_bits(out, i);
    store_bits(out, i, load_bits(out, partner));
    store_bits(out, partner, own);
  }
}

/// The last swap from the front has no choice, and PyTorch draws nothing for it.
uint64_t permutation_words(int64_t n) {
  return n < detail::TorchSwaps::kLeastInsideOut ? std::max<int64_t>(n - 1, 0) : 2 * n;
}

}  // namespace rngcheck::reference::torch_cpu
