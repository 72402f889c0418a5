#include <cstdint>
#include "impl/cuda/device_generator.hpp"
#include "impl/cuda/status.hpp"

namespace rngcheck::cuda {
namespace {

__global__ void advance(DeviceGenerator::State* state, uint64_t words) {
  if (words > kLastOffset - state->position.offset) {
    state->refused_words = words;
  } else {
    state->position.offset += words;
  }
}

}  // namespace

void advance_state(DeviceGenerator::State* state, uint64_t words, int device, void* stream) {
  const DeviceScope scope(device);
  advance<<<1, 1, 0, as_stream(stream)>>>(state, words);
  check(cudaGetLastError(), "advancing a DeviceGenerator");
}

}  // namespace rngcheck::cuda
