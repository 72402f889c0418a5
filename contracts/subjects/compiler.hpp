#pragma once

#include <string_view>
#include "contracts/subjects/loading.hpp"
#include "contracts/support/files.hpp"

namespace rngcheck::contracts {

/// Whether the name ends in .cu, .cpp, .c, .so or the like.
bool is_kernel_file(std::string_view name);

/// Sets `spec.library`: the file itself if it is a `.so`, else one compiled into `folder`.
/// Refuses a file that does not compile, with the compiler's words. Throws Unavailable for a `.cu`
/// file without nvcc.
void build_library(LoadSpec& spec, const TemporaryFolder& folder);

}  // namespace rngcheck::contracts
