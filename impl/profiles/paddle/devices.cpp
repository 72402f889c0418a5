#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>
#include "rngcheck/cuda.hpp"
#include "rngcheck/paddle.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {

PaddleCudaGenerators::PaddleCudaGenerators(std::span<const GpuGeometry> devices) {
  for (const GpuGeometry& geometry : devices) {
    generators_.push_back(find_profile("paddle-cuda").make_generator({geometry}));
  }
}

PaddleCudaGenerators PaddleCudaGenerators::of_this_machine() {
  std::vector<GpuGeometry> devices(cuda::device_count());
  for (int device = 0; device < std::ssize(devices); ++device) {
    devices[device] = cuda::geometry(device);
  }
  return PaddleCudaGenerators(devices);
}

ProfileGenerator& PaddleCudaGenerators::on(int device) {
  if (device < 0 || device >= device_count()) {
    refuse("there is no generator for device ", device, "; there are ", device_count(), " devices");
  }
  return *generators_[device];
}

void PaddleCudaGenerators::seed(uint64_t seed) {
  for (const auto& generator : generators_) generator->seed(seed);
}

std::vector<PaddleCudaGenerators::State> PaddleCudaGenerators::save() const {
  std::vector<State> states;
  states.reserve(generators_.size());
  for (const auto& generator : generators_) states.push_back(generator->save());
  return states;
}

void PaddleCudaGenerators::restore(std::span<const State> states) {
  if (states.size() != generators_.size()) {
    refuse("there must be one state for each of ", device_count(), " devices, not ", states.size());
  }
  const std::vector<State> before = save();
  try {
    for (size_t i = 0; i < states.size(); ++i) generators_[i]->restore(states[i]);
  } catch (const InvalidArgument&) {
    for (size_t i = 0; i < before.size(); ++i) generators_[i]->restore(before[i]);
    throw;
  }
}

}  // namespace rngcheck
