#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rngcheck::detail {

/// The exact value of `1000`, `1_000`, `0x3e8`, `1e3` or `2**10-24`; the power may also be `2^10`
/// or `1<<10`. Nothing for other text, a fraction, or a value outside 0 to 2^64 - 1.
std::optional<uint64_t> read_count(std::string_view text);

/// The same with a sign, if it fits.
std::optional<int64_t> read_signed_count(std::string_view text);

}  // namespace rngcheck::detail
