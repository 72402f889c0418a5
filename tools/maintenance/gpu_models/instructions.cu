// Evaluates one instruction of the GPU's special function unit on an array of bit patterns.
// tools/maintenance/gpu_models/device.py compiles this and calls it.
#include <cstddef>
#include <cstdint>

namespace {

/// In the order of `Instruction` in device.py.
enum class Instruction { sine, log2, root, reciprocal };

__device__ uint32_t apply(Instruction instruction, uint32_t bits) {
  const float x = __uint_as_float(bits);
  float y = 0;
  switch (instruction) {
    case Instruction::sine:
      asm("sin.approx.f32 %0, %1;" : "=f"(y) : "f"(x));
      break;
    case Instruction::log2:
      asm("lg2.approx.f32 %0, %1;" : "=f"(y) : "f"(x));
      break;
    case Instruction::root:
      asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
      break;
    case Instruction::reciprocal:
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
      break;
  }
  return __float_as_uint(y);
}

__global__ void apply_to_all(Instruction instruction, uint32_t* values, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = apply(instruction, values[i]);
}

}  // namespace

/// Replaces each value in host memory by the result. Returns null, or what went wrong.
extern "C" const char* run_instruction(int instruction, uint32_t* values, int64_t count) {
  constexpr int kThreads = 256;
  const size_t bytes = count * sizeof(uint32_t);
  uint32_t* copy = nullptr;
  cudaMalloc(&copy, bytes);
  cudaMemcpy(copy, values, bytes, cudaMemcpyHostToDevice);
  apply_to_all<<<(count + kThreads - 1) / kThreads, kThreads>>>(Instruction(instruction), copy,
                                                                count);
  cudaMemcpy(values, copy, bytes, cudaMemcpyDeviceToHost);
  cudaFree(copy);
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
