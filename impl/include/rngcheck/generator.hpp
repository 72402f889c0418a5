// Where a call gets its place in the `portable` stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "rngcheck/cuda.hpp"
#include "rngcheck/device.hpp"

namespace rngcheck {

inline constexpr uint64_t kWordsPerBlock = 4;
/// No call ends past this offset.
inline constexpr uint64_t kLastOffset = UINT64_MAX - (kWordsPerBlock - 1);

struct Position {
  uint64_t seed = 0;
  uint64_t subsequence = 0;
  /// In 32-bit words, and a multiple of 4.
  uint64_t offset = 0;

  bool operator==(const Position&) const = default;
};

/// `position` after `words` more, rounded up to a multiple of 4. Refuses an offset that is no such
/// multiple, and to pass kLastOffset.
Position advanced(Position position, uint64_t words);

/// What both kinds of generator can do. Each member is atomic, and changes nothing if it refuses.
class GeneratorBase {
 public:
  virtual ~GeneratorBase() = default;

  Device device() const { return device_; }
  Position position() const;

  /// Starts at offset 0.
  void seed(uint64_t seed, uint64_t subsequence = 0) { set_position({seed, subsequence, 0}); }
  void set_position(Position position);
  void seek(uint64_t offset);
  /// Moves on as a call that uses `words` would.
  void skip(uint64_t words) { take(words); }

  /// The position alone, so a generator of either kind on any device can restore it.
  std::vector<std::byte> save() const;
  void restore(std::span<const std::byte> bytes);

 protected:
  explicit GeneratorBase(Device device);
  Position take(uint64_t words);
  std::mutex& mutex() const { return mutex_; }

 private:
  virtual Position load() const = 0;
  virtual void store(Position position) = 0;

  Device device_;
  mutable std::mutex mutex_;
};

/// Serves calls on `device` from a state in host memory.
class Generator final : public GeneratorBase {
 public:
  explicit Generator(Device device = {}, uint64_t seed = 0, uint64_t subsequence = 0)
      : GeneratorBase(device), position_{seed, subsequence, 0} {}

  /// The start of `words` consecutive words that no other caller gets.
  Position reserve(uint64_t words) { return take(words); }

 private:
  Position load() const override { return position_; }
  void store(Position position) override { position_ = position; }

  Position position_;
};

/// A generator whose state is in device memory, so that each replay of a captured call draws fresh
/// numbers. The caller orders calls that are on different streams, and keeps the generator for as
/// long as its graphs. The members of GeneratorBase wait for the device.
class DeviceGenerator final : public GeneratorBase {
 public:
  struct State {
    Position position;
    /// The size of a call that would have passed kLastOffset, or 0. Such a call writes nothing,
    /// and the next member that reads the position refuses in its place.
    uint64_t refused_words = 0;
  };

  explicit DeviceGenerator(Device device, uint64_t seed = 0, uint64_t subsequence = 0);

  /// Has `launch` queue kernels on `stream` that read the state, then queues the state's advance.
  void reserve(uint64_t words, void* stream, const std::function<void(const State*)>& launch);

 private:
  Position load() const override;
  void store(Position position) override;

  cuda::Handle state_;
};

/// The generator of calls that bring none. It is made on first use, and lives as long as the
/// process.
Generator& default_generator(Device device);

enum class Streams {
  same,
  /// Subsequence 0 for the CPU, and i + 1 for CUDA device i.
  one_per_device,
};

// These cover every default generator, also those not made yet.
void seed_all(uint64_t seed, Streams streams = Streams::same);
std::vector<std::byte> save_all();
/// Restores all of them, or refuses and changes none.
void restore_all(std::span<const std::byte> bytes);

}  // namespace rngcheck
