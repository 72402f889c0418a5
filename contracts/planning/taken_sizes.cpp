#include "contracts/planning/taken_sizes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"

namespace rngcheck::contracts {
namespace {

using Sizes = std::vector<int64_t>;

constexpr int64_t kLargestRound = int64_t{1} << 23;
/// From here on a call takes too long to be made just for asking.
constexpr int64_t kHuge = int64_t{1} << 26;

const Sizes& round_sizes() {
  static const Sizes all = [] {
    std::set<int64_t> sizes;
    for (int64_t digit = 1; digit <= 16; ++digit) sizes.insert(digit);
    for (int64_t power = 1; power <= kLargestRound; power *= 2)
      sizes.insert({power, 3 * power, 5 * power, 7 * power});
    for (int64_t power = 10; power <= kLargestRound; power *= 10)
      sizes.insert({power, 2 * power, 3 * power, 5 * power});
    return Sizes(sizes.begin(), sizes.upper_bound(kLargestRound));
  }();
  return all;
}

bool takes_size(Target target, int64_t n) {
  return n > 0 && takes(target, target.subject.info.shapes.near(n));
}

/// The first two, if it takes as many.
Sizes first_taken(Target target) {
  const Shapes& shapes = target.subject.info.shapes;
  Sizes found;
  size_t tried = 0;
  for (const int64_t n : sizes_to_try()) {
    if (found.size() == 2 || (tried++ == round_sizes().size() && !found.empty())) break;
    const int64_t size = shapes.axes.size() == 1 ? shapes.near(n).front() : n;
    if ((found.empty() || found.back() != size) && takes_size(target, size)) found.push_back(size);
  }
  if (found.empty()) throw Declined("it declines every size that was tried");
  return found;
}

double distance(int64_t one, int64_t other) {
  return std::abs(std::log(static_cast<double>(one) / static_cast<double>(other)));
}

std::optional<int64_t> nearest_of(Target target, Sizes sizes, int64_t n) {
  std::erase_if(sizes, [](int64_t size) { return size < 1; });
  std::ranges::stable_sort(sizes, {}, [n](int64_t size) { return distance(size, n); });
  const auto found =
      std::ranges::find_if(sizes, [&](int64_t size) { return takes_size(target, size); });
  return found != sizes.end() ? std::optional(*found) : std::nullopt;
}

/// With one extent or all of them rounded, as kernels that work in tiles want them.
std::vector<Shape> rounder_shapes(const Shape& shape) {
  std::vector<Shape> rounder;
  for (const int64_t tile : {2, 8, 64, 0}) {
    Shape all = shape;
    for (size_t axis = shape.size(); axis-- > 0;) {
      all[axis] = tile != 0 ? (shape[axis] + tile - 1) / tile * tile
                            : static_cast<int64_t>(std::bit_floor<uint64_t>(shape[axis]));
      rounder.emplace_back(shape)[axis] = all[axis];
    }
    rounder.push_back(all);
  }
  return rounder;
}

}  // namespace

const Sizes& sizes_to_try() {
  static const Sizes all = [] {
    Sizes sizes = round_sizes();
    for (int64_t n = 17; n <= 1 << 18; n += n < 1 << 13 ? 1 : 128) {
      if (!std::ranges::binary_search(round_sizes(), n)) sizes.push_back(n);
    }
    return sizes;
  }();
  return all;
}

bool takes(Target target, const Shape& shape) {
  Memo& memo = target.subject.memo;
  const std::pair key(target.backend, shape);
  if (const std::scoped_lock lock(memo.mutex); memo.taken.contains(key)) return memo.taken.at(key);
  bool is_taken = true;
  try {
    Rig rig(target, {.shape = shape, .seed = 1, .setting = target.subject.info.settings.front()});
    rig.run(*rig.start());
  } catch (const NotCovered&) {
    is_taken = false;
  }
  const std::scoped_lock lock(memo.mutex);
  return memo.taken[key] = is_taken;
}

int64_t nearest_taken_size(Target target, int64_t n) {
  n = std::max<int64_t>(n, 1);
  if (n < kHuge && takes_size(target, n)) return n;
  const Sizes first = first_taken(target);
  const int64_t step = std::gcd(first.front(), first.back());
  if (n >= kHuge) return n / step * step;

  Sizes landmarks = round_sizes();
  landmarks.insert(landmarks.end(), first.begin(), first.end());
  const int64_t landmark = nearest_of(target, landmarks, n).value_or(first.front());
  // Far from any round size that it takes, it takes no other either.
  const bool likes_round = std::ranges::binary_search(round_sizes(), first.front());
  if (likes_round && distance(landmark, n) > 1) return landmark;
  Sizes around = {landmark};
  for (int64_t steps = -3; steps <= 4; ++steps) around.push_back((n / step + steps) * step);
  return nearest_of(target, around, n).value_or(landmark);
}

Shape nearest_taken_shape(Target target, const Shape& shape) {
  const Shapes& shapes = target.subject.info.shapes;
  const int64_t size = element_count(shape);
  if (size >= kHuge && shape.size() == 1) return {nearest_taken_size(target, size)};
  if (size >= kHuge || takes(target, shape)) return shape;
  if (shapes.axes.size() == 1) return shapes.near(nearest_taken_size(target, size));

  const auto is_taken = [&](const Shape& other) {
    return element_count(other) <= 2 * size + 4096 && shapes.allows(other) && takes(target, other);
  };
  std::vector<Shape> others = rounder_shapes(shape);
  if (const auto found = std::ranges::find_if(others, is_taken); found != others.end())
    return *found;
  // More or fewer of the rows that it is known to take.
  Shape known = shapes.near(first_taken(target).front());
  others.assign(1, known);
  others.front().front() *= std::max<int64_t>(size / element_count(known), 1);
  return is_taken(others.front()) ? others.front() : known;
}

std::optional<Trial> with_taken_sizes(Target target, const Trial& trial) {
  using Kind = Experiment::Kind;
  constexpr double kMostCalls = 2048;
  Trial moved = trial;
  uint64_t& amount = moved.experiment.amount;
  const Kind kind = trial.experiment.kind;
  try {
    moved.shape = nearest_taken_shape(target, trial.shape);
    for (int64_t& n : moved.earlier) n = nearest_taken_size(target, n);
    if (kind == Kind::next_of) amount = nearest_taken_size(target, static_cast<int64_t>(amount));
  } catch (const Declined&) {
    return std::nullopt;
  }
  if (moved == trial) return std::nullopt;
  if (kind == Kind::calls || kind == Kind::ranked_calls) {
    const auto calls = static_cast<double>(amount);
    const double wanted =
        calls * static_cast<double>(trial.size()) / static_cast<double>(moved.size());
    amount = std::llround(std::clamp(wanted, 1.0, std::max(kMostCalls, calls)));
  }
  return moved;
}

}  // namespace rngcheck::contracts
