#pragma once

#include <cstddef>
#include "impl/base/state_bytes.hpp"
#include "rngcheck/generator.hpp"

namespace rngcheck::detail {

inline constexpr size_t kPositionBytes = 24;

inline void write_position(StateWriter& writer, Position position) {
  writer.number(position.seed);
  writer.number(position.subsequence);
  writer.number(position.offset);
}

/// Refuses an offset that no generator can have.
inline Position read_position(StateReader& reader) {
  return advanced(Position{reader.number(), reader.number(), reader.number()}, 0);
}

}  // namespace rngcheck::detail
