#include "contracts/model/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {

int64_t Axis::fit(int64_t wanted) const {
  if (choices.empty()) {
    const int64_t smallest = (least + multiple - 1) / multiple * multiple;
    return std::max(smallest, std::min(wanted, most) / multiple * multiple);
  }
  int64_t best = std::ranges::min(choices);
  for (const int64_t choice : choices) {
    if (choice <= wanted) best = std::max(best, choice);
  }
  return best;
}

Shape Shapes::near(int64_t n) const {
  Shape shape(axes.size());
  int64_t rest = n;
  for (size_t index = axes.size() - 1; index > 0; --index) {
    const Axis& inner = axes[index];
    const uint64_t pick = mix(mix(n) + index);
    int64_t wanted = rest;
    if (!inner.choices.empty()) {
      wanted = std::min(rest, inner.choices[pick % inner.choices.size()]);
    } else if (rest > 1) {
      // Log-uniform, so that both few long rows and many short ones occur.
      const auto longest = static_cast<double>(std::min(rest, inner.most));
      wanted = std::llround(std::pow(longest, static_cast<double>(pick % 1024) / 1023));
    }
    // The outer axis may be too short to make up the size.
    wanted = std::max(wanted, index == 1 ? rest / std::max<int64_t>(axes[0].fit(rest), 1) : 1);
    shape[index] = inner.fit(std::max<int64_t>(wanted, 1));
    rest /= std::max<int64_t>(shape[index], 1);
  }
  shape[0] = axes[0].fit(n == 0 ? 0 : std::max<int64_t>(rest, 1));
  return shape;
}

bool Shapes::allows(const Shape& shape) const {
  if (!any_rank && shape.size() != axes.size()) return false;
  for (size_t index = 0; index < shape.size(); ++index) {
    if (axis(index).fit(shape[index]) != shape[index]) return false;
  }
  return true;
}

}  // namespace rngcheck::contracts
