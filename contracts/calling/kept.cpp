#include "contracts/calling/kept.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>

#include "contracts/device/values.hpp"

namespace rngcheck::contracts {

Array fetch(ArrayView array) {
  Array fetched;
  fetched.operand = *array.operand;
  if (array.is_on_gpu) {
    fetched.bytes.resize(array.bytes);
    device::copy(fetched.bytes.data(), array.data, array.bytes);
  } else {
    fetched.bytes.assign(array.data, array.data + array.bytes);
  }
  return fetched;
}

Kept::Kept(ArrayView array) : operand_(*array.operand) {
  try {
    if (array.is_on_gpu) on_gpu_.emplace(array.bytes);
  } catch (const device::OutOfRoom&) {
    on_gpu_.reset();
  }
  if (!on_gpu_) on_host_.resize(array.bytes);
  if (array.is_on_gpu) {
    device::copy(on_gpu_ ? on_gpu_->data() : on_host_.data(), array.data, array.bytes);
  } else {
    std::copy_n(array.data, array.bytes, on_host_.data());
  }
}

ArrayView Kept::view() const {
  return {operand_, on_gpu_ ? on_gpu_->data() : on_host_.data(), on_gpu_.has_value()};
}

bool have_same_bits(ArrayView one, ArrayView other) {
  if (one.bytes != other.bytes || one.dtype() != other.dtype()) return false;
  if (one.is_on_gpu && other.is_on_gpu) return device::count_differing(one, other) == 0;
  if (one.is_on_gpu || other.is_on_gpu) return fetch(one).bytes == fetch(other).bytes;
  return one.bytes == 0 || std::memcmp(one.data, other.data, one.bytes) == 0;
}

std::optional<Difference> first_difference(const KeptOutputs& expected, const KeptOutputs& actual) {
  for (size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (!have_same_bits(expected[i].view(), actual[i].view()))
      return first_difference(fetch(expected[i].view()), fetch(actual[i].view()));
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
