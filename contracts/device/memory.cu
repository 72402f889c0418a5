#include "contracts/device/memory.hpp"

#include <algorithm>
#include <optional>

#include "contracts/device/pool.hpp"
#include "impl/cuda/status.hpp"
#include "rngcheck/error.hpp"

namespace rngcheck::contracts::device {
namespace {

using cuda::check;

constexpr size_t kMostRoom = size_t{768} << 20;
constexpr size_t kLeastRoom = size_t{64} << 20;
/// Counts and other results are never refused.
constexpr size_t kSmall = size_t{64} << 10;

__global__ void probe() {}

struct Current {
  std::mutex mutex;
  std::optional<std::shared_ptr<Pool>> pool;
};

Current& current() {
  // Never destroyed, since CUDA may be gone by then.
  static auto* const only = new Current;
  return *only;
}

}  // namespace

Pool::Pool() {
  const cuda::DeviceScope scope(0);
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, probe), "looking for the statistics' code");
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, anchor.get()), "cudaPointerGetAttributes");
  room = std::min(kMostRoom, cuda::free_memory(0) / 4);
  if (place.type != cudaMemoryTypeDevice || room < kLeastRoom) throw Unavailable("no room");
  sm_count = cuda::geometry(0).sm_count;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check(cudaMemPoolCreate(&handle, &properties), "cudaMemPoolCreate");
  uint64_t kept = room;
  cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &kept);
}

Pool::~Pool() {
  // Memory that is still on its way back would stay with the process.
  cudaStreamSynchronize(cudaStreamPerThread);
  cudaStreamSynchronize(nullptr);
  cudaMemPoolTrimTo(handle, 0);
  cudaMemPoolDestroy(handle);
}

std::shared_ptr<Pool> pool() {
  const std::scoped_lock lock(current().mutex);
  std::optional<std::shared_ptr<Pool>>& made = current().pool;
  try {
    if (!made) made = std::make_shared<Pool>();
  } catch (const Error&) {
    made = nullptr;  // If the GPU is broken or taken, whatever needs it will say so.
  }
  return *made;
}

bool is_usable() { return pool() != nullptr; }

size_t room() {
  const auto owner = pool();
  return owner ? owner->room : 0;
}

void release() {
  const std::scoped_lock lock(current().mutex);
  current().pool.reset();
}

std::shared_ptr<void> try_allocate(size_t bytes, void* stream) {
  const auto owner = pool();
  if (!owner) return nullptr;
  const cuda::DeviceScope scope(0);
  void* memory = nullptr;
  const bool fits = (owner->used += bytes) <= owner->room || bytes <= kSmall;
  const cudaError_t status = fits ? cudaMallocFromPoolAsync(&memory, std::max<size_t>(bytes, 1),
                                                            owner->handle, cuda::as_stream(stream))
                                  : cudaErrorMemoryAllocation;
  if (status != cudaSuccess) {
    owner->used -= bytes;
    if (status != cudaErrorMemoryAllocation) check(status, "cudaMallocFromPoolAsync");
    cudaGetLastError();
    return nullptr;
  }
  return {memory, [owner, bytes, stream](void* held) {
            // Two of the streams are named by the current device.
            int device = 0;
            cudaGetDevice(&device);
            if (device != 0) cudaSetDevice(0);
            cudaFreeAsync(held, cuda::as_stream(stream));
            if (device != 0) cudaSetDevice(device);
            owner->used -= bytes;
          }};
}

std::shared_ptr<void> allocate(size_t bytes) {
  std::shared_ptr<void> memory = try_allocate(bytes, cudaStreamPerThread);
  if (!memory) throw OutOfRoom();
  return memory;
}

void wait() {
  const cuda::DeviceScope scope(0);
  cuda::synchronize(cudaStreamPerThread);
}

void copy(void* to, const void* from, size_t bytes) {
  const cuda::DeviceScope scope(0);
  cuda::copy(to, from, bytes, cudaStreamPerThread);
  cuda::synchronize(cudaStreamPerThread);
}

}  // namespace rngcheck::contracts::device
