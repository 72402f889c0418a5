#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "tools/explain/excerpt.hpp"

namespace rngcheck::explain {

/// Past this, a stream that must be sought for each offset is tried only at multiples of 4.
inline constexpr uint64_t kLastOddOffset = 1 << 14;

struct Sighting {
  uint64_t offset = 0;
  /// Set if the values are the stream's only after about this scale and shift.
  std::optional<Scaling> scaling;
  /// The call must match at least this many values to bear it out.
  int64_t least_length = 0;
};

struct Scan {
  std::vector<Sighting> sightings;
  /// False if the values were too few or too alike to be recognised at every offset asked for.
  bool is_complete = true;
};

/// The offsets up to `last_offset` at which the call starts as `data` does.
Scan scan_offsets(const Origin& origin, const Array& data, uint64_t last_offset, bool may_scale);

}  // namespace rngcheck::explain
