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

#include "contracts/calling/rig.hpp"
#include "contracts/checks/requirements.hpp"
#include "contracts/statistics/slope.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

using enum Slope::Verdict;

class Slopes {
 public:
  Slopes(Context& context, const Trial& trial)
      : context_(context),
        rig_(context.target, trial),
        autograd_(context.subject().autograd(trial)),
        random_(trial.seed) {}

  std::optional<Failure> check() {
    // The first are its inputs; trials take turns with the rest.
    const size_t most = context_.effort == Effort::quick ? 4 : 8;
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
    const Differentiable function{point,
                                  [&](const Array& at) {
                                    context_.target.keep_time();
                                    return autograd_->outputs(*rig_.start(seed), which, at);
                                  },
                                  [&](const Array& at, std::span<const Array> upstream) {
                                    return autograd_->gradient(*rig_.start(seed), which, at,
                                                               upstream, draws_between);
                                  }};
    return measure_slope(function, direction, seed);
  }

  std::optional<Failure> check_point(size_t which) {
    constexpr int kRepeats = 6;
    constexpr int kEnough = 3;
    const Array point = autograd_->point(which);
    if (point.size() == 0) return std::nullopt;
    for (const Direction direction :
         {Direction::random, Direction::of_gradient, Direction::of_change}) {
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
