// Reading as many bytes as a file's header claims, which may be far more than there are.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "contracts/model/array.hpp"

namespace rngcheck::explain {

// These refuse a stream that ends first, naming `what`, and never allocate more than it holds.
contracts::Bytes read_bytes(std::istream& stream, uint64_t count, std::string_view what);
std::string read_text(std::istream& stream, uint64_t count, std::string_view what);

/// Refuses a shape that no array has.
uint64_t bytes_in(const contracts::Operand& operand);

/// Refuses, before it reads any, an array past the limit or too large to explain in this memory.
contracts::Array read_elements(std::istream& stream, const contracts::Operand& operand);

}  // namespace rngcheck::explain
