#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace rngcheck::testing {

struct ToolkitMtgp32Set {
  std::array<int, 3> position_and_shifts;
  std::vector<uint32_t> recursion;
  std::vector<uint32_t> tempering;
  uint32_t mask;
};

/// Those of the CUDA toolkit's header; none if it is not installed. Only in a build with CUDA.
std::vector<ToolkitMtgp32Set> toolkit_mtgp32_sets();

}  // namespace rngcheck::testing
