#include "contracts/statistics/urn.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

namespace rngcheck::contracts {

void Urn::fill(const Line& line, std::span<const int64_t> picks) {
  line_ = line;
  left_ = line.length();
  sorted_starts_.clear();
  size_t slots = line.classes;
  if (!line.is_even() || line.classes > 64 * std::ssize(picks)) {
    for (const int64_t pick : picks) sorted_starts_.push_back(line.start(pick));
    std::ranges::sort(sorted_starts_);
    slots = picks.size();
  }
  tree_.assign((line.is_even() ? slots / 64 : slots) + 2, 0);
  bits_.assign(slots / 64 + 1, 0);
}

size_t Urn::slot_of(int64_t pick) const {
  if (sorted_starts_.empty()) return pick;
  return std::ranges::lower_bound(sorted_starts_, line_.start(pick)) - sorted_starts_.begin();
}

void Urn::take(int64_t pick) {
  const size_t slot = slot_of(pick);
  const double share = line_.share(pick);
  left_ -= share;
  bits_[slot / 64] |= uint64_t{1} << slot % 64;
  for (size_t node = (line_.is_even() ? slot / 64 : slot) + 1; node < tree_.size();
       node += node & -node)
    tree_[node] += share;
}

double Urn::before(int64_t pick) const {
  const size_t slot = slot_of(pick);
  double taken = 0;
  if (line_.is_even()) taken = std::popcount(bits_[slot / 64] & ((uint64_t{1} << slot % 64) - 1));
  for (size_t node = line_.is_even() ? slot / 64 : slot; node > 0; node &= node - 1)
    taken += tree_[node];
  return line_.start(pick) - taken;
}

double Urn::place(int64_t pick, double own, double origin, double fraction) const {
  // What is left of very uneven weights is lost in rounding, and the pick then says nothing.
  if (left_ < 1e-9) return fraction;
  const double along = own - origin + fraction * line_.share(pick);
  return std::clamp((along < 0 ? along + left_ : along) / left_, 0.0, 1.0);
}

}  // namespace rngcheck::contracts
