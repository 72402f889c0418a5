#include "tools/explain/geometries.hpp"

#include <cstdint>
#include <map>
#include <vector>

#include "rngcheck/gpus.hpp"

namespace rngcheck::explain {
namespace {

constexpr int64_t kBlock = 256;

int64_t threads_of(GpuGeometry geometry) {
  return int64_t{geometry.sm_count} * geometry.threads_per_sm;
}

/// The known ones, and then those whose threads would start their second turn at `parting`.
std::vector<GpuGeometry> geometries_to_try(int64_t parting) {
  std::vector<GpuGeometry> geometries;
  for (const GpuModel& gpu : known_gpus()) geometries.push_back(gpu.geometry);
  for (const int elements_a_turn : {1, 2, 4, 8}) {
    const int64_t threads = parting / elements_a_turn / kBlock * kBlock;
    for (const int per_sm : {2048, 1536, 1024, 256}) {
      if (threads == 0 || threads % per_sm != 0 || threads / per_sm > 4096) continue;
      geometries.push_back({static_cast<int>(threads / per_sm), per_sm});
      break;
    }
  }
  return geometries;
}

}  // namespace

Match match_on_best_gpu(const Origin& origin, const Array& data) {
  const Extent unwrapped = extent_of(origin, data);
  Match best{origin, unwrapped};
  if (!origin.geometry) return best;

  // Only the number of threads counts.
  std::map<int64_t, Extent> extents;
  const auto extent_on = [&](GpuGeometry geometry) {
    // With a thread for each element that matches and one more, the GPU makes no difference.
    if (threads_of(geometry) > unwrapped.length) return unwrapped;
    Origin moved = origin;
    moved.geometry = geometry;
    const auto [entry, is_new] = extents.try_emplace(threads_of(geometry));
    if (is_new) entry->second = extent_of(moved, data);
    return entry->second;
  };

  best.fits_larger_gpus = true;
  for (const GpuGeometry geometry : geometries_to_try(unwrapped.length)) {
    const Extent extent = extent_on(geometry);
    // A few more values can match by chance.
    const bool is_clear = extent.length == data.size() || extent.length > unwrapped.length + 64;
    if (!is_clear || extent.merit() <= best.extent.merit()) continue;
    best = {origin, extent};
    best.origin.geometry = geometry;
  }
  for (const GpuModel& gpu : known_gpus()) {
    if (extent_on(gpu.geometry).merit() != best.extent.merit()) continue;
    if (best.gpus.empty()) best.origin.geometry = gpu.geometry;
    best.gpus.emplace_back(gpu.name);
  }
  return best;
}

}  // namespace rngcheck::explain
