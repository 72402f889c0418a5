#pragma once

#include <bit>
#include <cstdint>

#include "impl/shared/strides.hpp"

namespace rngcheck::detail {

/// Division by one multiplication (Granlund and Montgomery, PLDI 1994), for numbers below 2^63.
class Divider {
 public:
  explicit Divider(uint64_t divisor)
      : shift_(std::bit_width(divisor - 1)),
        multiplier_((__uint128_t{(uint64_t{1} << shift_) - divisor} << 64) / divisor + 1) {}

  RNGCHECK_HOST_DEVICE uint64_t quotient(uint64_t number) const {
    return (static_cast<uint64_t>(__uint128_t{multiplier_} * number >> 64) + number) >> shift_;
  }

 private:
  int shift_;
  uint64_t multiplier_;
};

}  // namespace rngcheck::detail
