#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/model/trial.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::contracts {

using Bytes = std::vector<std::byte>;

/// A tensor of a call, as its subject declares it.
struct Operand {
  std::string name;
  DType dtype = DType::f32;
  Shape shape;

  /// `out[17]`, or `out[2, 3] (element 17)`.
  std::string element_name(int64_t index) const;
};

/// An operand's elements on the host, in row-major order.
struct Array {
  Operand operand;
  Bytes bytes;

  Array() = default;
  explicit Array(Operand declared);

  DType dtype() const { return operand.dtype; }
  int64_t size() const { return std::ssize(bytes) / size_of(dtype()); }
  uint64_t bits(int64_t index) const;
  double value(int64_t index) const { return value_of(dtype(), bits(index)); }
  void set_bits(int64_t index, uint64_t bits);
  void set_value(int64_t index, double value) { set_bits(index, bits_of(dtype(), value)); }

  Tensor tensor() { return Tensor::dense(bytes.data(), dtype(), operand.shape); }
  /// Elements [first, first + count), flat.
  Array slice(int64_t first, int64_t count) const;

  std::string element_name(int64_t index) const { return operand.element_name(index); }
};

/// An operand's elements in row-major order, on the host or on GPU 0. It owns nothing.
struct ArrayView {
  ArrayView(const Array& array)
      : operand(&array.operand), data(array.bytes.data()), bytes(std::ssize(array.bytes)) {}
  ArrayView(const Operand& declared, const void* first, bool on_gpu);

  DType dtype() const { return operand->dtype; }
  int64_t size() const { return bytes / size_of(dtype()); }

  const Operand* operand;
  const std::byte* data;
  int64_t bytes;
  bool is_on_gpu = false;
};

/// `0.5 (0x3f000000)`
std::string describe(DType dtype, uint64_t bits);

struct Difference {
  int64_t index = 0;
  /// The element's name, then both values in decimal and hex.
  std::string text;
};

/// Whether two elements have the same bits or, given a tolerance, are floats within it.
bool agree(DType dtype, uint64_t expected, uint64_t actual, const std::optional<Tolerance>& bound);

Difference difference_at(std::string_view element, int64_t index, DType dtype, uint64_t expected,
                         uint64_t actual);

std::optional<Difference> first_difference(const Array& expected, const Array& actual,
                                           const std::optional<Tolerance>& bound = {});
std::optional<Difference> first_difference(std::span<const Array> expected,
                                           std::span<const Array> actual,
                                           const std::optional<Tolerance>& bound = {});

std::string describe(const Tolerance& bound);

}  // namespace rngcheck::contracts
