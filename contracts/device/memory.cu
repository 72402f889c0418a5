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
/// More than the threads of an audit.
constexpr size_t kStreams = 20;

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

/// Without a stream, that of whichever thread takes the memory or gives it back.
std::shared_ptr<void> take(const std::shared_ptr<Pool>& owner, size_t bytes,
                           std::optional<cudaStream_t> stream) {
  const cuda::DeviceScope scope(0);
  void* memory = nullptr;
  const bool fits = (owner->used += bytes) <= owner->room || bytes <= kSmall;
  const cudaError_t status =
      fits ? cudaMallocFromPoolAsync(&memory, std::max<size_t>(bytes, 1), owner->handle,
                                     stream.value_or(owner->own_stream()))
           : cudaErrorMemoryAllocation;
  if (status != cudaSuccess) {
    owner->used -= bytes;
    if (status != cudaErrorMemoryAllocation) check(status, "cudaMallocFromPoolAsync");
    cudaGetLastError();
    return nullptr;
  }
  return {memory, [owner, bytes, stream](void* held) {
            // The default stream is that of the current device.
            int device = 0;
            cudaGetDevice(&device);
            if (device != 0) cudaSetDevice(0);
            cudaFreeAsync(held, stream.value_or(owner->own_stream()));
            if (device != 0) cudaSetDevice(device);
            owner->used -= bytes;
          }};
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

  while (streams.size() < kStreams) {
    cudaStream_t made = nullptr;
    check(cudaStreamCreate(&made), "cudaStreamCreate");
    streams.emplace_back(made, [](void* held) { cudaStreamDestroy(cuda::as_stream(held)); });
  }

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check(cudaMemPoolCreate(&handle, &properties), "cudaMemPoolCreate");
  uint64_t kept = room;
  cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &kept);
}

Pool::~Pool() {
  // Memory that is still on its way back would stay with the process.
  for (const cuda::Handle& stream : streams) cudaStreamSynchronize(cuda::as_stream(stream.get()));
  cudaStreamSynchronize(nullptr);
  cudaMemPoolTrimTo(handle, 0);
  cudaMemPoolDestroy(handle);
}

cudaStream_t Pool::own_stream() const {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t number = threads++;
  return cuda::as_stream(streams[number % streams.size()].get());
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

std::shared_ptr<Pool> usable_pool() {
  std::shared_ptr<Pool> owner = pool();
  if (!owner) throw OutOfRoom();
  return owner;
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
  return owner ? take(owner, bytes, cuda::as_stream(stream)) : nullptr;
}

std::shared_ptr<void> allocate(size_t bytes) {
  std::shared_ptr<void> memory = take(usable_pool(), bytes, std::nullopt);
  if (!memory) throw OutOfRoom();
  return memory;
}

void wait() {
  const cuda::DeviceScope scope(0);
  cuda::synchronize(usable_pool()->own_stream());
}

void copy(void* to, const void* from, size_t bytes) {
  const cuda::DeviceScope scope(0);
  const auto owner = usable_pool();
  cuda::copy(to, from, bytes, owner->own_stream());
  cuda::synchronize(owner->own_stream());
}

}  // namespace rngcheck::contracts::device
