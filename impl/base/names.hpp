// Names as people type them: in any letter case, with or without `-`, `_` and spaces, or as another
// library has them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rngcheck::detail {

std::string lower_case(std::string_view text);

/// Our own name for what others call `name`, such as "normal" for "RandN"; else `name` in lower
/// case.
std::string own_name(std::string_view name);

/// Whether `typed` means `name`.
bool means(std::string_view typed, std::string_view name);

/// The index of the one of `known` that `typed` means. Otherwise refuses it as an unknown `kind`.
size_t index_of_name(std::string_view kind, std::string_view typed,
                     const std::vector<std::string>& known);

}  // namespace rngcheck::detail
