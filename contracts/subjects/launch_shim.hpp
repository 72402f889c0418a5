// Tells a compiled kernel of another GPU than the one at hand. The linker sends the kernel's
// queries of the CUDA runtime through a shim; nothing on the device changes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rngcheck/device.hpp"

namespace rngcheck::contracts {

/// Writes the shim into `folder`, and returns what links it in on nvcc's command line.
std::vector<std::string> launch_shim_arguments(const std::filesystem::path& folder);
/// For the libraries that are loaded after this, since their static initialisers may ask too.
void tell_shims_of(std::optional<GpuGeometry> geometry);
bool has_launch_shim(void* library);
/// Refuses a library whose queries do not get that answer.
void require_told(void* library, GpuGeometry geometry);

}  // namespace rngcheck::contracts
