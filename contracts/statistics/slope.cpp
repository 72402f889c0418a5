#include "contracts/statistics/slope.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <random>
#include <span>
#include <vector>

#include "contracts/statistics/values.hpp"

namespace rngcheck::contracts {
namespace {

using Values = std::vector<double>;

/// An agreement that is looser than this is no evidence.
constexpr double kLoosest = 0.1;
/// The second differences are 1.7 times the noise of the first, so this is 8.7 deviations.
constexpr double kNoises = 5;

Values values_of(std::span<const Array> arrays) {
  Values all;
  for (const Array& array : arrays) {
    for_each_run(array, [&](int64_t, std::span<const double> run) {
      all.insert(all.end(), run.begin(), run.end());
    });
  }
  return all;
}

Values values_of(const Array& array) { return values_of({&array, 1}); }

std::vector<Array> holding(std::vector<Array> arrays, const Values& values) {
  size_t next = 0;
  for (Array& array : arrays) {
    for (int64_t i = 0, size = array.size(); i < size; ++i) array.set_value(i, values[next++]);
  }
  return arrays;
}

/// As shares of each element. f32 has coarse ones too, since it may be bf16 inside.
Values steps_for(DType dtype) {
  if (dtype == DType::f64) return {0x1p-4, 0x1p-7, 0x1p-10, 0x1p-15, 0x1p-20};
  if (dtype == DType::f32) return {0x1p-4, 0x1p-5, 0x1p-7, 0x1p-10, 0x1p-13};
  return {0x1p-3, 0x1p-4, 0x1p-5, dtype == DType::f16 ? 0x1p-7 : 0x1p-6};
}

struct Reading {
  Slope slope;
  /// Of the tolerance, what the outputs' dtype alone accounts for.
  double floor = 0;
  /// An error that is up to this much past the tolerance is no evidence either way.
  double doubt = 0;
  int64_t moved = 0;

  bool is_off() const { return std::abs(slope.error) > slope.tolerance; }
};

class Probe {
 public:
  Probe(const Differentiable& function, Direction direction, uint64_t seed)
      : function_(function),
        direction_(direction),
        random_(seed),
        steps_(steps_for(function.point.dtype())) {
    choose_base();
    outputs_ = function_.outputs(base_);
    middle_ = values_of(outputs_);
    for (const Array& output : outputs_) {
      is_narrow_ |= size_of(output.dtype()) < 4;
      for (int64_t i = 0, size = output.size(); i < size; ++i) {
        spacings_.push_back(spacing_at(output.dtype(), output.value(i)));
        weights_.push_back(std::isfinite(output.value(i)) ? signed_unit() : 0);
      }
    }
    weights_ = values_of(holding(outputs_, weights_));
    if (direction == Direction::of_gradient) take_signs(direction_of_step_, gradient(weights_));
    if (direction == Direction::of_noise) {
      Values change = gradient(weights_);
      std::ranges::transform(
          change, values_of(function_.other_gradient(base_, holding(outputs_, weights_))),
          change.begin(), std::minus{});
      take_signs(direction_of_step_, change);
    }
    if (direction == Direction::of_change) {
      // From points of its own, or the signs would follow the rounding errors too.
      const double step = 0.7 * steps_.front();
      Values change = values_of(function_.outputs(moved(step)));
      std::ranges::transform(change, values_of(function_.outputs(moved(-step))), change.begin(),
                             std::minus{});
      take_signs(weights_, change);
    }
  }

  Slope measure() {
    std::vector<Reading> readings;
    bool moves = false;
    for (const double step : steps_) {
      const Reading reading = read(step);
      moves |= reading.slope.verdict != Slope::Verdict::flat;
      if (reading.slope.verdict == Slope::Verdict::agrees) readings.push_back(reading);
    }
    if (readings.empty()) return {moves ? Slope::Verdict::too_rough : Slope::Verdict::flat};
    const Reading& best = *std::ranges::min_element(
        readings, {}, [](const Reading& each) { return each.slope.tolerance; });
    Slope slope = best.slope;
    if (best.is_off() ? !is_borne_out(best, readings) : slope.tolerance > kLoosest) {
      slope.verdict = Slope::Verdict::too_rough;
    } else if (best.is_off()) {
      slope.verdict = Slope::Verdict::differs;
    }
    return slope;
  }

 private:
  double unit() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  double signed_unit() { return (0.5 + unit() / 2) * (random_() % 2 == 0 ? 1 : -1); }

  static void take_signs(Values& values, const Values& signs) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (signs[i] > 0 || signs[i] < 0) values[i] = std::copysign(values[i], signs[i]);
    }
  }

  /// Each element shrinks a little, which takes it off kinks and ties and keeps it in its domain.
  void choose_base() {
    base_ = function_.point;
    is_narrow_ = size_of(base_.dtype()) < 4;
    const Values given = values_of(base_);
    const bool is_zero = std::ranges::all_of(given, [](double value) { return value == 0; });
    for (int64_t i = 0, size = base_.size(); i < size; ++i) {
      const double shrunk = (is_zero ? 0.1 : given[i]) * (1 - steps_.front() - unit() / 8);
      if (std::isfinite(shrunk)) base_.set_value(i, shrunk);
      direction_of_step_.push_back(signed_unit());
    }
    at_ = values_of(base_);
  }

  Array moved(double step) const {
    Array point = base_;
    for (int64_t i = 0, size = point.size(); i < size; ++i) {
      if (!std::isfinite(at_[i])) continue;
      // Rounded once, so that both sides are as far.
      point.set_value(i, at_[i] + std::abs(step * at_[i]) * direction_of_step_[i]);
      if (step < 0) point.set_value(i, 2 * at_[i] - point.value(i));
    }
    return point;
  }

  Values gradient(const Values& weights) const {
    return values_of(function_.gradient(base_, holding(outputs_, weights)));
  }

  /// Without the outputs that cross a kink or a jump, where those stand out.
  Values smooth_weights(const Values& first, const Values& second) const {
    Values sizes;
    for (size_t i = 0; i < first.size(); ++i) {
      if (first[i] != 0 && std::isfinite(second[i])) sizes.push_back(std::abs(second[i]));
    }
    const auto median = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, median);
    const double usual = sizes.empty() ? 0 : *median;
    Values weights = weights_;
    for (size_t i = 0; i < weights.size(); ++i) {
      if (!(std::abs(second[i]) <=
            std::max(std::abs(first[i]) / 2 + 4 * spacings_[i], 8 * usual)) ||
          !std::isfinite(first[i]))
        weights[i] = 0;
    }
    return weights;
  }

  Reading read(double step) const {
    const Array ahead = moved(step);
    const Array behind = moved(-step);
    Values first = values_of(function_.outputs(ahead));
    Values second = values_of(function_.outputs(behind));
    for (size_t i = 0; i < first.size(); ++i) {
      const double sum = first[i] + second[i];
      first[i] -= second[i];
      second[i] = sum - 2 * middle_[i];
    }
    const Values weights = smooth_weights(first, second);
    Sum change;
    Sum noise;
    Sum floor;
    Sum bends;
    Reading reading;
    for (size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0 || (first[i] == 0 && second[i] == 0)) continue;
      change.add(weights[i] * first[i]);
      noise.add(weights[i] * second[i]);
      floor.add(weights[i] * spacings_[i] / 2);
      bends.add(weights[i] * std::max(std::abs(second[i]) - spacings_[i], 0.0));
      ++reading.moved;
    }
    Sum predicted;
    const Values slopes = gradient(weights);
    for (int64_t i = 0, size = ahead.size(); i < size; ++i) {
      if (const double distance = ahead.value(i) - behind.value(i); std::isnormal(distance))
        predicted.add(slopes[i] * distance);
    }
    if (!std::isfinite(predicted.squares + change.squares)) return reading;
    if (change.magnitudes <= 0.02 * std::abs(predicted.total)) return {{Slope::Verdict::flat}};
    if (change.magnitudes < 2 * noise.magnitudes) return reading;

    const bool is_random = direction_ == Direction::random;
    const double size = std::max({std::sqrt(change.squares), std::sqrt(predicted.squares),
                                  is_random ? 0 : std::abs(change.total),
                                  is_random ? 0 : std::abs(predicted.total)});
    // The backward pass rounds too, and in f32 it may do so as bf16 does.
    double backward = (is_random ? 0.03 : 0.01) * (is_narrow_ ? 1.5 : 1);
    // Its signs may follow those very errors, and kinks. Other random numbers are off by far more.
    if (direction_ == Direction::of_noise) backward = 0.3 + backward * predicted.magnitudes / size;
    // Ties, and kinks that lie closer than any step, as in a sort, do not average out along these.
    if (!is_random && direction_ != Direction::of_noise)
      reading.doubt = 0.04 + bends.magnitudes / size;
    reading.floor = kNoises * std::sqrt(floor.squares) / size;
    reading.slope = {Slope::Verdict::agrees, predicted.total / step / 2, change.total / step / 2,
                     (predicted.total - change.total) / size,
                     backward + kNoises * std::sqrt(noise.squares + floor.squares) / size};
    return reading;
  }

  /// An error of the difference changes with the step, and one of the gradient does not.
  static bool is_borne_out(const Reading& best, const std::vector<Reading>& readings) {
    constexpr int64_t kManyOutputs = 16;
    const double error = best.slope.error;
    if (std::abs(error) <= best.slope.tolerance + best.doubt) return false;
    bool has_second = false;
    const Reading* finest = &best;
    for (const Reading& other : readings) {
      const double distance = std::abs(other.slope.error - error);
      if (&other > &best && distance > other.slope.tolerance + best.slope.tolerance) return false;
      has_second |= &other != &best && other.is_off() && distance < std::abs(error) / 3;
      if (&other > finest && other.floor < 0.01) finest = &other;
    }
    // A sum hides its jumps, until the step is so fine that none is crossed.
    return has_second && (best.moved >= kManyOutputs || finest->is_off());
  }

  struct Sum {
    double total = 0;
    double magnitudes = 0;
    double squares = 0;

    void add(double term) {
      total += term;
      magnitudes += std::abs(term);
      squares += term * term;
    }
  };

  const Differentiable& function_;
  Direction direction_;
  std::mt19937_64 random_;
  Values steps_;
  bool is_narrow_ = false;
  Array base_;
  Values at_;
  Values direction_of_step_;
  std::vector<Array> outputs_;
  Values middle_;
  Values spacings_;
  /// The gradient of the outputs.
  Values weights_;
};

}  // namespace

Slope measure_slope(const Differentiable& function, Direction direction, uint64_t seed) {
  return Probe(function, direction, seed).measure();
}

}  // namespace rngcheck::contracts
