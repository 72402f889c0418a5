// rngcheck/cuda.hpp for a machine with an H100 and an A100, whose memory is the host's. Linked
// ahead of the library, it takes the place of the real runtime.
//
// If SIMULATED_EXCLUSIVE names a file, the process that has locked it is the only one that can use
// a GPU, as in exclusive-process mode.
#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <string>

#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"

#if RNGCHECK_HAS_CUDA
#include "impl/cuda/status.hpp"
#endif

namespace rngcheck::cuda {
namespace {

void take_the_gpu() {
  const char* const lock = std::getenv("SIMULATED_EXCLUSIVE");
  static const bool is_ours =
      lock == nullptr || flock(open(lock, O_CREAT | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) == 0;
  if (!is_ours) throw DeviceError("CUDA-capable device(s) is/are busy or unavailable");
}

[[noreturn]] void not_simulated() { throw Unavailable("that is not simulated"); }

}  // namespace

#if RNGCHECK_HAS_CUDA
void check(cudaError_t /*status*/, const char* /*action*/) { not_simulated(); }
#endif

int device_count() { return 2; }
std::optional<std::string> why_unavailable() { return std::nullopt; }
void require_device(int /*device*/) {}
std::string device_name(int device) { return device == 0 ? "H100" : "A100"; }
GpuGeometry geometry(int device) { return named_geometry(device_name(device)); }
size_t free_memory(int /*device*/) { return size_t{1} << 30; }
int architecture(int device) { return device == 0 ? 90 : 80; }
bool is_exclusive(int /*device*/) { return std::getenv("SIMULATED_EXCLUSIVE") != nullptr; }
bool is_for_other_gpus(const void* /*fat_binary*/, int /*device*/) { return false; }

Handle allocate(size_t bytes, int /*device*/) {
  take_the_gpu();
  return {std::aligned_alloc(256, (bytes / 256 + 1) * 256), std::free};
}

Handle make_stream(int device) { return allocate(1, device); }
void copy(void* to, const void* from, size_t bytes, void* /*stream*/) {
  std::memcpy(to, from, bytes);
}
void fill_bytes(void* to, int byte, size_t bytes, void* /*stream*/) {
  std::memset(to, byte, bytes);
}
void synchronize(void* /*stream*/) {}
void synchronize_device(int /*device*/) { take_the_gpu(); }

void delay(void* /*stream*/, std::chrono::milliseconds /*duration*/) { not_simulated(); }
bool is_capturing(void* /*stream*/) { return false; }
Handle capture(void* /*stream*/, const std::function<void()>& /*work*/) { not_simulated(); }
void replay(const Handle& /*graph*/, void* /*stream*/) { not_simulated(); }
double time_seconds(void* /*stream*/, const std::function<void()>& /*work*/) { not_simulated(); }

}  // namespace rngcheck::cuda
