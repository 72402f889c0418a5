// Helpers for the tests of torch-cuda, paddle-cuda, triton and jax.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::testing {

inline constexpr GpuGeometry kH100{132, 2048};
inline constexpr GpuGeometry kV100{80, 2048};
/// 768 threads, so that small calls take several steps.
inline constexpr GpuGeometry kTinyGpu{3, 256};

inline std::unique_ptr<ProfileGenerator> generator_at(std::string_view profile, GpuGeometry gpu,
                                                      uint64_t seed, uint64_t offset = 0) {
  auto generator = find_profile(profile).make_generator({gpu});
  generator->seed(seed);
  generator->seek(offset);
  return generator;
}

/// Elements [first, first + count) of one call. Dropout reads `input`, or else ones.
inline Buffer draw_part(ProfileGenerator& generator, const Request& request, int64_t first,
                        int64_t count, Backend backend = Backend::reference,
                        const Buffer* input = nullptr) {
  Buffer out(backend, request.dtype, count);
  std::optional<Buffer> ones;
  Operands part{.out = out.tensor()};
  if (request.op == "dropout") {
    if (input == nullptr) {
      input = &ones.emplace(backend, request.dtype, count, bits_of(request.dtype, 1));
    }
    part.input = input->tensor();
  }
  const auto call = generator.begin(request, backend);
  call->write(first, part, {.backend = backend});
  call->finish();
  if (backend == Backend::cuda) cuda::synchronize(nullptr);
  return out;
}

inline Buffer buffer_of(DType dtype, const std::vector<double>& values) {
  std::vector<uint64_t> bits;
  bits.reserve(values.size());
  for (const double value : values) bits.push_back(bits_of(dtype, value));
  return {Backend::reference, dtype, bits};
}

/// A view of `buffer` from element `origin` on.
inline Tensor view_of(const Buffer& buffer, int64_t origin, const std::vector<int64_t>& shape,
                      const std::vector<int64_t>& strides) {
  const Tensor& flat = buffer.tensor();
  return Tensor::strided(static_cast<std::byte*>(flat.data) + origin * size_of(flat.dtype),
                         flat.dtype, shape, strides, flat.device);
}

}  // namespace rngcheck::testing
