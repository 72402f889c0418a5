#pragma once

#include <array>
#include <cstdint>

namespace rngcheck::reference {

/// XORWOW (Marsaglia, "Xorshift RNGs", 2003), seeded as cuRAND seeds it.
class Xorwow {
 public:
  /// What `curand_init` gives, in time logarithmic in `subsequence` and `offset`.
  Xorwow(uint64_t seed, uint64_t subsequence, uint64_t offset);

  uint32_t next();
  /// The same offset of the following subsequence.
  Xorwow in_next_subsequence() const;

 private:
  std::array<uint32_t, 5> register_;
  uint32_t counter_;
};

}  // namespace rngcheck::reference
