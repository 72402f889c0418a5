#pragma once

#include <span>

#include "rngcheck/device.hpp"

namespace rngcheck {

struct GpuModel {
  const char* name;
  GpuGeometry geometry;
};

/// Those that `named_geometry` knows.
std::span<const GpuModel> known_gpus();

}  // namespace rngcheck
