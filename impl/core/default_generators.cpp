#include <map>

#include "impl/core/position_bytes.hpp"
#include "rngcheck/generator.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

constexpr std::string_view kStateKind = "default generators";
constexpr uint16_t kFormatVersion = 1;

/// 0 for the CPU, and i + 1 for CUDA device i.
using Slot = uint32_t;
constexpr Slot kLastSlot = Slot{INT32_MAX} + 1;

/// The state of every default generator, made or not.
struct Snapshot {
  uint64_t seed = 0;
  Streams streams = Streams::same;
  /// Those that are no longer where `seed` and `streams` put them.
  std::map<Slot, Position> moved;

  Position start_of(Slot slot) const { return {seed, streams == Streams::same ? 0 : slot, 0}; }
  Position position_of(Slot slot) const {
    return moved.contains(slot) ? moved.at(slot) : start_of(slot);
  }
};

class Defaults {
 public:
  Generator& of(Device device) {
    const std::scoped_lock lock(mutex_);
    const Slot slot = static_cast<Slot>(device.index) + (device.is_cuda() ? 1 : 0);
    const auto found = made_.find(slot);
    if (found != made_.end() && found->second.device() == device) return found->second;
    const Generator checked(device);  // Refuses an index that no device has.
    Generator& generator = made_.try_emplace(slot, device).first->second;
    generator.set_position(last_set_.position_of(slot));
    return generator;
  }

  Snapshot get() {
    const std::scoped_lock lock(mutex_);
    Snapshot now = last_set_;
    for (const auto& [slot, generator] : made_) now.moved[slot] = generator.position();
    std::erase_if(now.moved,
                  [&](const auto& one) { return one.second == now.start_of(one.first); });
    return now;
  }

  void set(Snapshot snapshot) {
    const std::scoped_lock lock(mutex_);
    last_set_ = std::move(snapshot);
    for (auto& [slot, generator] : made_) generator.set_position(last_set_.position_of(slot));
  }

 private:
  std::mutex mutex_;
  Snapshot last_set_;
  std::map<Slot, Generator> made_;
};

Defaults& defaults() {
  // Never destroyed, so that a call from another static destructor still finds its generator.
  static auto* const all = new Defaults;
  return *all;
}

Snapshot parse(std::span<const std::byte> bytes) {
  detail::StateReader reader(bytes, kStateKind);
  reader.header(kFormatVersion);
  Snapshot snapshot{.seed = reader.number()};
  const uint64_t streams = reader.number(1);
  if (streams > 1) refuse("the saved default generators are damaged: seeding mode ", streams);
  snapshot.streams = static_cast<Streams>(streams);
  const uint64_t count = reader.number(4);
  reader.expect_remaining(count * (sizeof(Slot) + detail::kPositionBytes));
  for (uint64_t i = 0; i < count; ++i) {
    const auto slot = static_cast<Slot>(reader.number(sizeof(Slot)));
    if (slot > kLastSlot || !snapshot.moved.emplace(slot, detail::read_position(reader)).second) {
      refuse("the saved default generators are damaged: device number ", slot);
    }
  }
  return snapshot;
}

}  // namespace

Generator& default_generator(Device device) { return defaults().of(device); }

void seed_all(uint64_t seed, Streams streams) { defaults().set({seed, streams}); }

std::vector<std::byte> save_all() {
  const Snapshot snapshot = defaults().get();
  detail::StateWriter writer;
  writer.header(kStateKind, kFormatVersion);
  writer.number(snapshot.seed);
  writer.number(static_cast<uint64_t>(snapshot.streams), 1);
  writer.number(snapshot.moved.size(), 4);
  for (const auto& [slot, position] : snapshot.moved) {
    writer.number(slot, sizeof(Slot));
    detail::write_position(writer, position);
  }
  return writer.take();
}

void restore_all(std::span<const std::byte> bytes) { defaults().set(parse(bytes)); }

}  // namespace rngcheck
