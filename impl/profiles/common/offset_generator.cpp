#include "impl/profiles/common/offset_generator.hpp"
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "impl/base/state_bytes.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr uint16_t kFormatVersion = 1;

}  // namespace

void OffsetGenerator::seek(uint64_t offset) { move_to({seed_, offset}); }

std::vector<std::byte> OffsetGenerator::save() const {
  StateWriter writer;
  writer.header(profile().name, kFormatVersion);
  writer.number(seed_);
  writer.number(offset_);
  return writer.take();
}

void OffsetGenerator::restore(std::span<const std::byte> bytes) {
  StateReader reader(bytes, profile().name);
  reader.header(kFormatVersion);
  reader.expect_remaining(16);
  const uint64_t seed = reader.number();
  move_to({seed, reader.number()});
}

SeedAndOffset OffsetGenerator::reserve(uint64_t count) {
  if (count > UINT64_MAX - offset_) {
    refuse("a call that adds ", count, " to offset ", offset_,
           " would pass 2^64; start from a lower offset");
  }
  const SeedAndOffset before = position();
  offset_ += count;
  return before;
}

void OffsetGenerator::move_to(SeedAndOffset position) {
  const uint64_t multiple = profile().offset_multiple;
  if (position.offset % multiple != 0) {
    refuse("a ", profile().name, " offset must be a multiple of ", multiple, ", not ",
           position.offset);
  }
  seed_ = position.seed;
  offset_ = position.offset;
}

}  // namespace rngcheck::detail
