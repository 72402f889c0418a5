// Setting up device memory without touching any stream of the caller's.
#pragma once

#include <cstddef>
#include "impl/cuda/status.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::cuda {

/// Lets this thread allocate and upload while some stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { check(cudaThreadExchangeStreamCaptureMode(&other_), "relaxing the capture"); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  cudaStreamCaptureMode other_ = cudaStreamCaptureModeRelaxed;
};

/// Device memory that holds these bytes by the time it is returned.
inline Handle upload(const void* bytes, size_t size, int device) {
  const DeviceScope scope(device);
  Handle memory = allocate(size, device);
  const Handle stream = make_stream(device);
  copy(memory.get(), bytes, size, stream.get());
  synchronize(stream.get());
  return memory;
}

}  // namespace rngcheck::cuda
