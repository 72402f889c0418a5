#include <cuda.h>
#include <dlfcn.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "build_facts.hpp"
#include "impl/cuda/status.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::cuda {
namespace {

struct Census {
  int devices = 0;
  cudaError_t status = cudaSuccess;
};

const Census& census() {
  static const Census taken = [] {
    Census found;
    found.status = cudaGetDeviceCount(&found.devices);
    if (found.status != cudaSuccess) found.devices = 0;
    return found;
  }();
  return taken;
}

Handle make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  return {event, [](void* handle) { cudaEventDestroy(static_cast<cudaEvent_t>(handle)); }};
}

int attribute(cudaDeviceAttr which, int device) {
  require_device(device);
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

/// The driver's errors for this have the same numbers.
bool means_no_code(int status) {
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion ||
         status == cudaErrorJitCompilationDisabled || status == cudaErrorJitCompilerNotFound;
}

[[noreturn]] void ask_for_rebuild() {
  int device = 0;
  cudaGetDevice(&device);
  const int needed = architecture(device);
  throw Unavailable(cat("rngcheck has no code for this GPU, ", device_name(device),
                        ": it was built for ", kArchitectures,
                        "; rebuild it with -DCMAKE_CUDA_ARCHITECTURES=", needed,
                        ", or for pip with CUDAARCHS=", needed));
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this error again.
  if (means_no_code(status)) ask_for_rebuild();
  throw DeviceError(
      cat(action, ": ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")"));
}

int device_count() { return census().devices; }

std::optional<std::string> why_unavailable() {
  if (device_count() > 0) return std::nullopt;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return driver == 0 ? "no GPU: no CUDA driver is installed"
                     : cat("no GPU: ", cudaGetErrorString(census().status));
}

void require_device(int device) {
  if (const auto why = why_unavailable()) throw Unavailable(*why);
  if (device < 0 || device >= device_count()) {
    refuse("there is no CUDA device ", device, "; the last is ", device_count() - 1);
  }
}

std::string device_name(int device) {
  require_device(device);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  return properties.name;
}

GpuGeometry geometry(int device) {
  return {attribute(cudaDevAttrMultiProcessorCount, device),
          attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device)};
}

int architecture(int device) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
         attribute(cudaDevAttrComputeCapabilityMinor, device);
}

bool is_exclusive(int device) {
  return attribute(cudaDevAttrComputeMode, device) == cudaComputeModeExclusiveProcess;
}

bool is_for_other_gpus(const void* fat_binary, int device) {
  require_device(device);
  std::optional<DeviceScope> scope;
  try {
    scope.emplace(device);
    check(cudaFree(nullptr), "starting CUDA");
  } catch (const DeviceError&) {
    return false;  // It is full or taken, which whatever needs it will say.
  }
  // The runtime has loaded the driver by now, and before 12.8 has no call for this.
  const Handle driver(dlopen("libcuda.so.1", RTLD_NOW), [](void* handle) { dlclose(handle); });
  const auto load =
      reinterpret_cast<decltype(&cuModuleLoadData)>(dlsym(driver.get(), "cuModuleLoadData"));
  const auto unload =
      reinterpret_cast<decltype(&cuModuleUnload)>(dlsym(driver.get(), "cuModuleUnload"));
  CUmodule module = nullptr;
  const CUresult status = load(&module, fat_binary);
  if (status == CUDA_SUCCESS) unload(module);
  return means_no_code(status);
}

size_t free_memory(int device) {
  require_device(device);
  const DeviceScope scope(device);
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

Handle allocate(size_t bytes, int device) {
  require_device(device);
  const DeviceScope scope(device);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, [](void* handle) { cudaFree(handle); }};
}

Handle make_stream(int device) {
  require_device(device);
  const DeviceScope scope(device);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return {stream, [](void* handle) { cudaStreamDestroy(as_stream(handle)); }};
}

void copy(void* to, const void* from, size_t bytes, void* stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_stream(stream)), "cudaMemcpyAsync");
}

void fill_bytes(void* to, int byte, size_t bytes, void* stream) {
  if (bytes == 0) return;
  check(cudaMemsetAsync(to, byte, bytes, as_stream(stream)), "cudaMemsetAsync");
}

void delay(void* stream, std::chrono::milliseconds duration) {
  using Duration = std::chrono::milliseconds;
  auto owned = std::make_unique<Duration>(duration);
  const auto sleep = [](void* argument) {
    const std::unique_ptr<Duration> length(static_cast<Duration*>(argument));
    std::this_thread::sleep_for(*length);
  };
  check(cudaLaunchHostFunc(as_stream(stream), sleep, owned.release()), "cudaLaunchHostFunc");
}

void synchronize(void* stream) {
  check(cudaStreamSynchronize(as_stream(stream)), "cudaStreamSynchronize");
}

void synchronize_device(int device) {
  const DeviceScope scope(device);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

bool is_capturing(void* stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(as_stream(stream), &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

Handle capture(void* stream, const std::function<void()>& work) {
  check(cudaStreamBeginCapture(as_stream(stream), cudaStreamCaptureModeGlobal),
        "cudaStreamBeginCapture");
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(as_stream(stream), &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(as_stream(stream), &graph), "cudaStreamEndCapture");
  cudaGraphExec_t executable = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  check(status, "cudaGraphInstantiate");
  return {executable,
          [](void* handle) { cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(handle)); }};
}

void replay(const Handle& graph, void* stream) {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph.get()), as_stream(stream)),
        "cudaGraphLaunch");
}

double time_seconds(void* stream, const std::function<void()>& work) {
  const Handle first = make_event();
  const Handle last = make_event();
  auto* const start = static_cast<cudaEvent_t>(first.get());
  auto* const stop = static_cast<cudaEvent_t>(last.get());
  check(cudaEventRecord(start, as_stream(stream)), "cudaEventRecord");
  work();
  check(cudaEventRecord(stop, as_stream(stream)), "cudaEventRecord");
  check(cudaEventSynchronize(stop), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

}  // namespace rngcheck::cuda
