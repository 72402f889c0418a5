#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "property_tests/support/command.hpp"

namespace rngcheck::testing {

/// The path of a frozen file or folder.
std::string fixture(const std::string& name);
/// The path of a frozen kernel, as built against the frozen subject.h.
std::string built_kernel(const std::string& stem);

std::string contents_of(const std::string& path);
/// The words of each line of a frozen table, without its comments.
std::vector<Words> rows_of(const std::string& name);

std::string sha256_of(std::string_view bytes);

}  // namespace rngcheck::testing
