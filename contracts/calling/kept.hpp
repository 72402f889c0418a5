// Outputs that are compared where they lie. Only those that differ are fetched, to say how.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "contracts/device/memory.hpp"
#include "contracts/model/array.hpp"
#include "contracts/support/recycling.hpp"

namespace rngcheck::contracts {

/// A copy on the host.
Array fetch(ArrayView array);

/// A copy in the same kind of memory, if there is room.
class Kept {
 public:
  explicit Kept(ArrayView array);

  ArrayView view() const;

 private:
  Operand operand_;
  Scratch<std::byte> on_host_;
  std::optional<device::Buffer<std::byte>> on_gpu_;
};

using KeptOutputs = std::vector<Kept>;

bool have_same_bits(ArrayView one, ArrayView other);
std::optional<Difference> first_difference(const KeptOutputs& expected, const KeptOutputs& actual);

}  // namespace rngcheck::contracts
