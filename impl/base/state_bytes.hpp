// Saved states are little-endian on every machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rngcheck::detail {

class StateWriter {
 public:
  /// Starts one of our own formats: "RNGC", the version, and what kind of state follows.
  void header(std::string_view kind, uint16_t version);
  void number(uint64_t value, int bytes = 8);
  std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
};

/// Refuses bytes that are truncated, too long, of another kind or from a newer version.
class StateReader {
 public:
  StateReader(std::span<const std::byte> bytes, std::string_view kind)
      : bytes_(bytes), kind_(kind) {}

  /// Returns the version, which is from 1 to `newest`.
  uint16_t header(uint16_t newest);
  /// Refuses unless exactly `bytes` are left.
  void expect_remaining(size_t bytes) const;
  uint64_t number(int bytes = 8);

 private:
  std::span<const std::byte> bytes_;
  std::string kind_;
  size_t position_ = 0;
};

}  // namespace rngcheck::detail
