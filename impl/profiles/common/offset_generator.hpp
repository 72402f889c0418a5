#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

struct SeedAndOffset {
  uint64_t seed;
  uint64_t offset;
};

/// A framework's generator whose whole state is a seed and an offset.
class OffsetGenerator : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  uint64_t offset() const override { return offset_; }
  void seek(uint64_t offset) override;
  std::vector<std::byte> save() const override;
  void restore(std::span<const std::byte> bytes) override;

 protected:
  SeedAndOffset position() const { return {seed_, offset_}; }
  /// Returns the position and moves it on by `count`. Refuses to pass 2^64.
  SeedAndOffset reserve(uint64_t count);
  /// Refuses an offset that is no multiple of the profile's.
  void move_to(SeedAndOffset position);

 private:
  void reseed(uint64_t seed, uint64_t /*subsequence*/) override { move_to({seed, 0}); }

  uint64_t seed_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace rngcheck::detail
