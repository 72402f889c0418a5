#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "rngcheck/device.hpp"
#include "rngcheck/dtype.hpp"

namespace rngcheck {

inline constexpr int kMaxRank = 8;

/// A view of memory that the caller owns. `data` points at the element whose indices are all 0.
struct Tensor {
  void* data = nullptr;
  DType dtype = DType::f32;
  Device device;
  int rank = 0;
  std::array<int64_t, kMaxRank> shape{};
  /// In elements. They may be negative, and in an input zero.
  std::array<int64_t, kMaxRank> strides{};

  static Tensor flat(void* data, DType dtype, int64_t n, Device device = {});
  static Tensor dense(void* data, DType dtype, std::span<const int64_t> shape, Device device = {});
  static Tensor strided(void* data, DType dtype, std::span<const int64_t> shape,
                        std::span<const int64_t> strides, Device device = {});

  std::span<const int64_t> extents() const { return {shape.data(), static_cast<size_t>(rank)}; }
  int64_t size() const;
  /// Row-major with no gaps.
  bool is_dense() const;
};

/// The product of `shape`. Refuses a negative extent and a count that overflows.
int64_t element_count(std::span<const int64_t> shape);

/// Refuses a bad rank or shape, and data that is null or not aligned to its element.
void validate_input(const Tensor& tensor, std::string_view name);
/// Also refuses strides under which two elements could share an address.
void validate_output(const Tensor& tensor, std::string_view name);
/// Refuses a tensor whose shape or device is not that of `model`.
void validate_alike(const Tensor& tensor, std::string_view name, const Tensor& model,
                    std::string_view model_name);

}  // namespace rngcheck
