#include "contracts/model/array.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

Array::Array(Operand declared)
    : operand(std::move(declared)), bytes(element_count(operand.shape) * size_of(operand.dtype)) {}

uint64_t Array::bits(int64_t index) const {
  const int width = size_of(dtype());
  uint64_t element = 0;
  std::memcpy(&element, &bytes[index * width], width);
  return element;
}

void Array::set_bits(int64_t index, uint64_t bits) {
  const int width = size_of(dtype());
  std::memcpy(&bytes[index * width], &bits, width);
}

Array Array::slice(int64_t first, int64_t count) const {
  Array part({operand.name, dtype(), {count}});
  std::copy_n(bytes.begin() + first * size_of(dtype()), part.bytes.size(), part.bytes.begin());
  return part;
}

std::string Operand::element_name(int64_t index) const {
  if (shape.size() <= 1) return cat(name, '[', index, ']');
  Shape coordinates = shape;
  int64_t rest = index;
  for (auto axis = coordinates.rbegin(); axis != coordinates.rend(); ++axis) {
    const int64_t extent = *axis;
    *axis = rest % extent;
    rest /= extent;
  }
  return cat(name, '[', join(coordinates), "] (element ", index, ')');
}

ArrayView::ArrayView(const Operand& declared, const void* first, bool on_gpu)
    : operand(&declared),
      data(static_cast<const std::byte*>(first)),
      bytes(element_count(declared.shape) * size_of(declared.dtype)),
      is_on_gpu(on_gpu) {}

std::string describe(DType dtype, uint64_t bits) {
  return cat(element_text(dtype, bits), " (0x", to_hex(bits, size_of(dtype)), ')');
}

bool agree(DType dtype, uint64_t expected, uint64_t actual, const std::optional<Tolerance>& bound) {
  if (expected == actual) return true;
  if (!bound || !is_float(dtype)) return false;
  const double wanted = value_of(dtype, expected);
  const double found = value_of(dtype, actual);
  if (std::isnan(wanted) && std::isnan(found)) return true;
  const double spacing = spacing_at(dtype, std::max(std::abs(wanted), std::abs(found)));
  return std::abs(wanted - found) <= bound->absolute + bound->ulps * spacing;
}

Difference difference_at(std::string_view element, int64_t index, DType dtype, uint64_t expected,
                         uint64_t actual) {
  return {index,
          cat(element, " is ", describe(dtype, actual), ", expected ", describe(dtype, expected))};
}

std::optional<Difference> first_difference(const Array& expected, const Array& actual,
                                           const std::optional<Tolerance>& bound) {
  if (expected.bytes.size() != actual.bytes.size() || expected.dtype() != actual.dtype()) {
    return Difference{
        0, cat(actual.operand.name, " has ", actual.size(), " elements of ", actual.dtype(),
               ", expected ", expected.size(), " of ", expected.dtype())};
  }
  if (expected.bytes.empty() ||
      std::memcmp(expected.bytes.data(), actual.bytes.data(), expected.bytes.size()) == 0) {
    return std::nullopt;
  }
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    if (!agree(expected.dtype(), expected.bits(i), actual.bits(i), bound)) {
      return difference_at(actual.element_name(i), i, actual.dtype(), expected.bits(i),
                           actual.bits(i));
    }
  }
  return std::nullopt;
}

std::optional<Difference> first_difference(std::span<const Array> expected,
                                           std::span<const Array> actual,
                                           const std::optional<Tolerance>& bound) {
  for (size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (auto difference = first_difference(expected[i], actual[i], bound)) return difference;
  }
  return std::nullopt;
}

std::string describe(const Tolerance& bound) {
  return cat(rounded(bound.absolute), " + ", rounded(bound.ulps), " ulp");
}

}  // namespace rngcheck::contracts
