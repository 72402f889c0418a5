// How a kernel reports bad data without trapping, which would kill the context.
#pragma once

#include <cstdint>
#include <optional>

#include "impl/cuda/setup.hpp"

namespace rngcheck::cuda {

/// The bad element with the lowest place. It keeps the values, as the tensor may change before
/// the host looks.
struct Fault {
  static constexpr uint64_t kNowhere = UINT64_MAX;

  uint64_t place = kNowhere;
  int64_t value = 0;
  int64_t value_before = 0;
  unsigned long long lowest_claim = kNowhere;
  int locked = 0;
};

__device__ inline void report(Fault* fault, uint64_t place, int64_t value,
                              int64_t value_before = 0) {
  volatile Fault* const shared = fault;
  // Only a thread that lowers the claim goes on, so few ever want the lock.
  if (place >= shared->lowest_claim || place >= atomicMin(&fault->lowest_claim, place)) return;
  while (place == shared->lowest_claim) {
    if (atomicCAS(&fault->locked, 0, 1) != 0) continue;
    __threadfence();
    if (place < shared->place) {
      shared->place = place;
      shared->value = value;
      shared->value_before = value_before;
    }
    __threadfence();
    atomicExch(&fault->locked, 0);
    return;
  }
}

class FaultLog {
 public:
  explicit FaultLog(int device) : device_(device), memory_(upload(&kNone, sizeof kNone, device)) {}

  Fault* on_device() const { return static_cast<Fault*>(memory_.get()); }

  /// Waits for `stream`, and empties the log.
  std::optional<Fault> take(void* stream) {
    const DeviceScope scope(device_);
    Fault fault;
    copy(&fault, on_device(), sizeof fault, stream);
    synchronize(stream);
    if (fault.place == Fault::kNowhere) return std::nullopt;
    copy(on_device(), &kNone, sizeof kNone, stream);
    synchronize(stream);
    return fault;
  }

 private:
  static constexpr Fault kNone{};

  int device_;
  Handle memory_;
};

}  // namespace rngcheck::cuda
