#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace rngcheck::contracts {

/// The bytes that this process may hold: the machine's, or less under `ulimit` or in a container.
/// A container kills a process that goes past that, so it has to be asked beforehand. `root` is
/// where /proc and /sys are.
uint64_t memory_cap(const std::filesystem::path& root = "/");

/// The message for a std::bad_alloc.
std::string out_of_memory();

/// "37.3 GiB"
std::string size_text(uint64_t bytes);

}  // namespace rngcheck::contracts
