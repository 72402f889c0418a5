#include "rngcheck/generator.hpp"
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "impl/base/position_bytes.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

constexpr std::string_view kStateKind = "portable";
constexpr uint16_t kFormatVersion = 1;

}  // namespace

Position advanced(Position position, uint64_t words) {
  if (position.offset % kWordsPerBlock != 0) {
    refuse("a portable offset must be a multiple of 4, not ", position.offset);
  }
  if (words > kLastOffset - position.offset) {
    refuse("a call of ", words, " words from offset ", position.offset,
           " would end past 2^64 - 4; use a lower offset or another subsequence");
  }
  position.offset += (words + kWordsPerBlock - 1) / kWordsPerBlock * kWordsPerBlock;
  return position;
}

GeneratorBase::GeneratorBase(Device device) : device_(device) {
  if (device.index < 0 || (!device.is_cuda() && device.index != 0)) {
    refuse("no device has index ", device.index, "; the CPU's is 0, and GPUs count from 0");
  }
}

Position GeneratorBase::position() const {
  const std::scoped_lock lock(mutex_);
  return load();
}

void GeneratorBase::set_position(Position position) {
  const std::scoped_lock lock(mutex_);
  store(advanced(position, 0));
}

void GeneratorBase::seek(uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  Position position = load();
  position.offset = offset;
  store(advanced(position, 0));
}

Position GeneratorBase::take(uint64_t words) {
  const std::scoped_lock lock(mutex_);
  const Position start = load();
  store(advanced(start, words));
  return start;
}

std::vector<std::byte> GeneratorBase::save() const {
  detail::StateWriter writer;
  writer.header(kStateKind, kFormatVersion);
  detail::write_position(writer, position());
  return writer.take();
}

void GeneratorBase::restore(std::span<const std::byte> bytes) {
  detail::StateReader reader(bytes, kStateKind);
  reader.header(kFormatVersion);
  reader.expect_remaining(detail::kPositionBytes);
  set_position(detail::read_position(reader));
}

}  // namespace rngcheck
