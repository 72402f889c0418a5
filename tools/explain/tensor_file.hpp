// The files that people save tensors in.
#pragma once

#include <filesystem>
#include <string>

#include "tools/explain/explanation.hpp"

namespace rngcheck::explain {

/// Reads a .npy, .npz or .safetensors file, whatever its name is. `key` chooses among the arrays
/// of one that has several.
Exhibit read_exhibit(const std::filesystem::path& path, const std::string& key);

}  // namespace rngcheck::explain
