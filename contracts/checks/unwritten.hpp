// Elements of an output that a call leaves as it found them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "contracts/calling/kept.hpp"
#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// They differ in every bit, so no value can be mistaken for both.
inline constexpr std::array<uint8_t, 2> kPoisons = {0xA5, 0x5A};

/// From the outputs of one call under each poison.
std::optional<Failure> find_unwritten(const Array& first, const Array& second);
std::optional<Failure> find_unwritten(const KeptOutputs& first, const KeptOutputs& second);

/// For a subject that allocates its outputs. To find nothing proves nothing, since its allocator
/// may have given it other memory.
std::optional<Failure> find_stale_memory(Target target, const Trial& trial);

/// If such a subject's output holds stale memory, that explains whatever else is wrong with it.
std::optional<std::string> stale_memory_cause(Target target, const Trial& trial);

}  // namespace rngcheck::contracts
