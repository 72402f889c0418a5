#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "impl/base/position_bytes.hpp"
#include "rngcheck/generator.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

constexpr std::string_view kStateKind = "default generators";
constexpr uint16_t kFormatVersion = 1;

/// 0 for the CPU, and i + 1 for CUDA device i.
using DeviceKey = uint32_t;
constexpr DeviceKey kLastKey = DeviceKey{INT32_MAX} + 1;

/// The state of every default generator, made or not.
struct Snapshot {
  uint64_t seed = 0;
  Streams streams = Streams::same;
  /// Those that are no longer where `seed` and `streams` put them.
  std::map<DeviceKey, Position> moved;

  Position start_of(DeviceKey key) const { return {seed, streams == Streams::same ? 0 : key, 0}; }
  Position position_of(DeviceKey key) const {
    return moved.contains(key) ? moved.at(key) : start_of(key);
  }
};

class Defaults {
 public:
  Generator& of(Device device) {
    const std::scoped_lock lock(mutex_);
    const DeviceKey key = static_cast<DeviceKey>(device.index) + (device.is_cuda() ? 1 : 0);
    const auto found = made_.find(key);
    if (found != made_.end() && found->second.device() == device) return found->second;
    const Generator checked(device);  // Refuses an index that no device has.
    Generator& generator = made_.try_emplace(key, device).first->second;
    generator.set_position(last_set_.position_of(key));
    return generator;
  }

  Snapshot get() {
    const std::scoped_lock lock(mutex_);
    Snapshot now = last_set_;
    for (const auto& [key, generator] : made_) now.moved[key] = generator.position();
    std::erase_if(now.moved,
                  [&](const auto& one) { return one.second == now.start_of(one.first); });
    return now;
  }

  void set(Snapshot snapshot) {
    const std::scoped_lock lock(mutex_);
    last_set_ = std::move(snapshot);
    for (auto& [key, generator] : made_) generator.set_position(last_set_.position_of(key));
  }

 private:
  std::mutex mutex_;
  Snapshot last_set_;
  std::map<DeviceKey, Generator> made_;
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
  reader.expect_remaining(count * (sizeof(DeviceKey) + detail::kPositionBytes));
  for (uint64_t i = 0; i < count; ++i) {
    const auto key = static_cast<DeviceKey>(reader.number(sizeof(DeviceKey)));
    if (key > kLastKey || !snapshot.moved.emplace(key, detail::read_position(reader)).second) {
      refuse("the saved default generators are damaged: device number ", key);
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
  for (const auto& [key, position] : snapshot.moved) {
    writer.number(key, sizeof(DeviceKey));
    detail::write_position(writer, position);
  }
  return writer.take();
}

void restore_all(std::span<const std::byte> bytes) { defaults().set(parse(bytes)); }

}  // namespace rngcheck
