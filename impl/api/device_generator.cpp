#include "impl/cuda/device_generator.hpp"
#include <cstdint>
#include <functional>
#include <mutex>

#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

cuda::Handle allocate_state(Device device) {
  if (!device.is_cuda())
    refuse("a DeviceGenerator needs a CUDA device; use a Generator on the CPU");
  return cuda::allocate(sizeof(DeviceGenerator::State), device.index);
}

/// Copies after all the work that the device has been given, on whichever stream.
void copy_state(void* to, const void* from, Device device) {
  cuda::synchronize_device(device.index);
  cuda::copy(to, from, sizeof(DeviceGenerator::State), nullptr);
  cuda::synchronize(nullptr);
}

}  // namespace

DeviceGenerator::DeviceGenerator(Device device, uint64_t seed, uint64_t subsequence)
    : GeneratorBase(device), state_(allocate_state(device)) {
  store({seed, subsequence, 0});
}

void DeviceGenerator::reserve(uint64_t words, void* stream,
                              const std::function<void(const State*)>& launch) {
  const uint64_t rounded = advanced({}, words).offset;
  auto* const state = static_cast<State*>(state_.get());
  // Keeps another thread's kernels from getting between these two.
  const std::scoped_lock lock(mutex());
  launch(state);
  if constexpr (kHasCuda) cuda::advance_state(state, rounded, device().index, stream);
}

Position DeviceGenerator::load() const {
  State state;
  copy_state(&state, state_.get(), device());
  if (state.refused_words == 0) return state.position;
  const State cleared{state.position};
  copy_state(state_.get(), &cleared, device());
  refuse(
      "an earlier call of ", state.refused_words, " words on ", device(),
      " wrote nothing, as it would end past 2^64 - 4; use a lower offset or another subsequence");
}

void DeviceGenerator::store(Position position) {
  const State state{position};
  copy_state(state_.get(), &state, device());
}

}  // namespace rngcheck
