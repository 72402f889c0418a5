#include "contracts/checks/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/statistics/slope.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

using enum Slope::Verdict;

/// What is seen once must be seen again under `kEnough` of this many fresh seeds.
constexpr int kRepeats = 6;
constexpr int kEnough = 3;
/// Above what rounding a gradient at random to 16 bits does.
constexpr double kMostShift = 0.03;

/// As a share of the longer.
double distance(const Array& one, const Array& other) {
  double apart = 0;
  double longer = 0;
  for (int64_t i = 0, size = one.size(); i < size; ++i) {
    const double a = one.value(i);
    const double b = other.value(i);
    if (!std::isfinite(a + b)) continue;
    apart += (a - b) * (a - b);
    longer += std::max(a * a, b * b);
  }
  return longer > 0 ? std::sqrt(apart / longer) : 0;
}

class Slopes {
 public:
  Slopes(Context& context, const Trial& trial)
      : context_(context),
        rig_(context.target, trial),
        autograd_(context.subject().autograd(trial)),
        random_(trial.seed) {}

  std::optional<Failure> check() {
    // The first are its inputs; trials take turns with the rest.
    const size_t most = context_.effort == Effort::quick ? 8 : 16;
    const size_t count = autograd_->point_count();
    const size_t skipped = count > most ? random_() % (count - 2) : 0;
    for (size_t turn = 0; turn < std::min(count, most); ++turn) {
      if (auto failure = check_point(turn < 2 ? turn : 2 + (turn - 2 + skipped) % (count - 2)))
        return failure;
    }
    if (verdicts_.contains(agrees)) return std::nullopt;
    if (verdicts_ == std::set{flat})
      throw NotCovered(
          "its output does not move with its input, as behind a straight-through estimator");
    throw NotCovered("its precision, or its kinks and jumps, allow no verdict on its gradient");
  }

 private:
  Slope measure(size_t which, const Array& point, Direction direction, bool draws_between) {
    const uint64_t seed = random_();
    const auto gradient_under = [&](uint64_t own_seed) {
      return [=, this](const Array& at, std::span<const Array> upstream) {
        return autograd_->gradient(*rig_.start(own_seed), which, at, upstream, draws_between);
      };
    };
    const auto outputs = [&](const Array& at) {
      context_.target.keep_time();
      return autograd_->outputs(*rig_.start(seed), which, at);
    };
    const Differentiable function{point, outputs, gradient_under(seed), gradient_under(~seed)};
    return measure_slope(function, direction, seed);
  }

  /// How far the gradient moves, as a share of its length, if something draws between the passes.
  /// Nothing is subtracted that rounds, so this is as sharp in bf16 as in f64.
  double shift_by_draws(size_t which, const Array& point) {
    const uint64_t seed = random_();
    std::vector<Array> upstream = autograd_->outputs(*rig_.start(seed), which, point);
    for (Array& array : upstream) {
      for (int64_t i = 0, size = array.size(); i < size; ++i)
        array.set_value(i, static_cast<double>(random_() >> 11) * 0x1p-52 - 1);
    }
    const auto gradient = [&](bool draws_between) {
      context_.target.keep_time();
      return autograd_->gradient(*rig_.start(seed), which, point, upstream, draws_between);
    };
    const Array usual = gradient(false);
    const double shift = distance(usual, gradient(true));
    // Atomic sums differ from run to run by themselves.
    return shift > kMostShift && shift > 8 * distance(usual, gradient(false)) ? shift : 0;
  }

  std::optional<Failure> check_draws_between(size_t which, const Array& point) {
    const double shift = shift_by_draws(which, point);
    if (shift == 0) return std::nullopt;
    int again = 0;
    for (int round = 0; round < kRepeats && again < kEnough; ++round)
      again += shift_by_draws(which, point) > 0 ? 1 : 0;
    if (again < kEnough) return std::nullopt;
    require_repeatable(context_, rig_.trial());
    return Failure{
        .seen = cat("the gradient of ", point.operand.name, " changes by ", rounded(100 * shift, 2),
                    "% if something else draws from the generator between the two passes"),
        .cause =
            "the backward pass or a recomputation draws from the generator as it then is, and not "
            "as "
            "the forward pass found it",
        .is_final = true};
  }

  std::optional<Failure> check_point(size_t which) {
    const Array point = autograd_->point(which);
    if (point.size() == 0) return std::nullopt;
    if (auto failure = check_draws_between(which, point)) return failure;
    for (const Direction direction :
         {Direction::random, Direction::of_gradient, Direction::of_change, Direction::of_noise}) {
      const bool draws_between = direction != Direction::of_change;
      const Slope slope = measure(which, point, direction, draws_between);
      verdicts_.insert(slope.verdict);
      if (slope.verdict == agrees) context_.notes.insert("against finite differences");
      if (slope.verdict != differs) continue;
      int again = 0;
      int round = 0;
      for (; round < kRepeats && again < kEnough; ++round)
        again += measure(which, point, direction, draws_between).verdict == differs ? 1 : 0;
      if (again < kEnough) continue;
      require_repeatable(context_, rig_.trial());
      return Failure{
          .seen = cat("the gradient of ", point.operand.name, " is off by ",
                      rounded(100 * std::abs(slope.error), 2), "% along one direction, where ",
                      rounded(100 * slope.tolerance, 2), "% is allowed: autograd gives ",
                      rounded(slope.by_autograd, 5), " and a finite difference ",
                      rounded(slope.by_difference, 5), "; so it is under ", again, " of ", round,
                      " fresh seeds"),
          .cause =
              "the backward pass or a recomputation draws other numbers than the forward pass "
              "did, or scales them otherwise; or a part of the gradient is an estimate by design",
          .is_final = true};
    }
    return std::nullopt;
  }

  Context& context_;
  Rig rig_;
  std::unique_ptr<Autograd> autograd_;
  std::mt19937_64 random_;
  std::set<Slope::Verdict> verdicts_;
};

}  // namespace

std::optional<Failure> check_slopes(Context& context, const Trial& trial) {
  if (trial.size() == 0) throw DoesNotApply("there are too few elements to compare");
  return Slopes(context, trial).check();
}

}  // namespace rngcheck::contracts
