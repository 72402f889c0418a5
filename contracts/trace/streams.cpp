#include "contracts/trace/streams.hpp"

#include <cstdint>
#include <utility>

namespace rngcheck::contracts::trace {

Id Streams::number_of(uint64_t kind, uint64_t mark) {
  const auto [entry, is_new] = numbers_.try_emplace(kind ^ mark, static_cast<Id>(marks_.size()));
  if (is_new) marks_.push_back({entry->second});
  return entry->second;
}

void Streams::tie(Id earlier, Id later, uint64_t distance) {
  const auto [earlier_root, to_earlier] = locate(earlier);
  const auto [later_root, to_later] = locate(later);
  if (earlier_root == later_root) return;
  marks_[later_root].parent = earlier_root;
  marks_[later_root].distance = to_earlier + distance - to_later;
}

std::pair<Id, uint64_t> Streams::locate(Id mark) {
  uint64_t distance = 0;
  while (marks_[mark].parent != mark) {
    Mark& own = marks_[mark];
    own.distance += marks_[own.parent].distance;
    own.parent = marks_[own.parent].parent;
    distance += own.distance;
    mark = own.parent;
  }
  return {mark, distance};
}

}  // namespace rngcheck::contracts::trace
