#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "rngcheck/cuda.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::testing {

/// Flat memory where `backend` can write it. Elements go in and out as their bits.
class Buffer {
 public:
  Buffer(Backend backend, DType dtype, const std::vector<uint64_t>& bits);
  Buffer(Backend backend, DType dtype, int64_t n, uint64_t bits = 0)
      : Buffer(backend, dtype, std::vector<uint64_t>(n, bits)) {}

  const Tensor& tensor() const { return tensor_; }
  /// Waits for the device first.
  std::vector<uint64_t> bits() const;
  std::vector<double> values() const;

 private:
  mutable std::vector<std::byte> host_;
  std::optional<cuda::Handle> device_;
  Tensor tensor_;
};

/// The output of one whole call. Dropout gets an input of ones, and rounding one of thirds.
Buffer draw(ProfileGenerator& generator, const Request& request,
            Backend backend = Backend::reference);

}  // namespace rngcheck::testing
