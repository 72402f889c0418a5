#include <cstdint>
#include <set>

#include "impl/base/sequence_erase_backends.hpp"
#include "impl/reference/elements.hpp"

namespace rngcheck::reference {
namespace {

int64_t load_integer(const Tensor& list, int64_t index) {
  const uint64_t bits = load_bits(list, index);
  return list.dtype == DType::i32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

}  // namespace

void erase_tokens(const EraseOperands& operands) {
  std::set<int64_t> tokens;
  for (int64_t i = 0; i < operands.tokens.size(); ++i) {
    tokens.insert(load_integer(operands.tokens, i));
  }
  const Tensor& offsets = operands.lod.back();
  int64_t read = 0;
  int64_t written = 0;
  for (int64_t boundary = 0; boundary < offsets.size(); ++boundary) {
    for (const int64_t end = load_integer(offsets, boundary); read < end; ++read) {
      const int64_t value = load_integer(operands.values, read);
      if (!tokens.contains(value)) store_bits(operands.out, written++, value);
    }
    store_bits(operands.out_offsets, boundary, written);
  }
}

}  // namespace rngcheck::reference
