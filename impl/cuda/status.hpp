#pragma once

#include <cuda_runtime_api.h>

namespace rngcheck::cuda {

/// Throws DeviceError, naming `action`, unless `status` is success; or Unavailable if the build has
/// no code for the GPU.
void check(cudaError_t status, const char* action);

/// Makes `device` current, and the caller's device again afterwards.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "cudaGetDevice");
    if (previous_ != device_) check(cudaSetDevice(device_), "cudaSetDevice");
  }
  ~DeviceScope() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int device_;
  int previous_ = 0;
};

inline cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace rngcheck::cuda
