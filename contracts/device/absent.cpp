// This folder in a build without CUDA, where nothing is ever on a GPU.
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "contracts/device/memory.hpp"
#include "contracts/device/occupy.hpp"
#include "contracts/device/peaks.hpp"
#include "contracts/device/samples.hpp"
#include "contracts/device/values.hpp"

namespace rngcheck::contracts::device {

bool is_usable() { return false; }
size_t room() { return 0; }
void release() {}
std::shared_ptr<void> try_allocate(size_t, void*) { return nullptr; }
void wait() { throw OutOfRoom(); }
std::shared_ptr<void> allocate(size_t) { throw OutOfRoom(); }
void copy(void*, const void*, size_t) { throw OutOfRoom(); }
void occupy(void*, std::chrono::milliseconds) { throw OutOfRoom(); }

void gather(std::span<const Move>) { throw OutOfRoom(); }
int64_t count_differing(ArrayView, ArrayView) { throw OutOfRoom(); }
Array pick(ArrayView, std::span<const int64_t>) { throw OutOfRoom(); }
Array extremes(std::span<const ArrayView>) { throw OutOfRoom(); }
CellCounts count_cells(std::span<const ArrayView>, const Buffer<double>&, bool) {
  throw OutOfRoom();
}

void take_keys(ArrayView, Buffer<uint32_t>&) { throw OutOfRoom(); }
void take_scores(ArrayView, const Buffer<ScoreTable>&, Buffer<int8_t>&) { throw OutOfRoom(); }
Fingerprints start_fingerprints(const Buffer<uint32_t>&) { throw OutOfRoom(); }
void add_fingerprints(Fingerprints&, const Buffer<uint32_t>&, uint64_t) { throw OutOfRoom(); }
std::vector<Repeat> find_repeats(const Fingerprints&, const Fingerprints&) { throw OutOfRoom(); }
int64_t repeat_evidence(const Crossing&, std::span<const Repeat>) { throw OutOfRoom(); }
std::vector<LagSums> lag_sums(const Crossing&, std::span<const int64_t>) { throw OutOfRoom(); }
SharedRuns shared_runs(const Crossing&, const RunSelection&, const RunSelection&) {
  throw OutOfRoom();
}

std::optional<std::vector<Peak>> correlation_peaks(const Crossing&, int64_t, double) {
  return std::nullopt;
}

}  // namespace rngcheck::contracts::device
