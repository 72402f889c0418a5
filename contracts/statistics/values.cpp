#include "contracts/statistics/values.hpp"
#include "contracts/support/vectorised.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

namespace rngcheck::contracts {
namespace {

template <class Element>
[[gnu::always_inline]] inline void convert(const std::byte* from, std::span<double> to,
                                           auto value_for) {
  for (size_t i = 0; i < to.size(); ++i) {
    Element element;
    std::memcpy(&element, from + i * sizeof(Element), sizeof(Element));
    to[i] = value_for(element);
  }
}

template <DType kDType>
void look_up(const std::byte* from, std::span<double> to) {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); ++bits) {
      values[bits] = static_cast<float>(value_of(kDType, bits));
    }
    return values;
  }();
  convert<uint16_t>(from, to, [values = table.data()](uint16_t bits) { return values[bits]; });
}

RNGCHECK_VECTORISED void decode(ArrayView array, int64_t first, std::span<double> to) {
  const std::byte* const from = array.data + first * size_of(array.dtype());
  const auto widen = [](auto element) { return static_cast<double>(element); };
  switch (array.dtype()) {
    case DType::f16:
      return look_up<DType::f16>(from, to);
    case DType::bf16:
      return look_up<DType::bf16>(from, to);
    case DType::f32:
      return convert<float>(from, to, widen);
    case DType::f64:
      return convert<double>(from, to, widen);
    case DType::u8:
      return convert<uint8_t>(from, to, widen);
    case DType::u32:
      return convert<uint32_t>(from, to, widen);
    case DType::i32:
      return convert<int32_t>(from, to, widen);
    case DType::i64:
      return convert<int64_t>(from, to, widen);
    default:
      for (size_t i = 0, width = size_of(array.dtype()); i < to.size(); ++i) {
        uint64_t bits = 0;
        std::memcpy(&bits, from + i * width, width);
        to[i] = value_of(array.dtype(), bits);
      }
  }
}

}  // namespace

void for_each_run(ArrayView array,
                  const std::function<void(int64_t, std::span<const double>)>& visit) {
  std::array<double, 2048> buffer;
  for (int64_t first = 0, size = array.size(); first < size; first += buffer.size()) {
    const std::span run(buffer.data(), std::min<size_t>(buffer.size(), size - first));
    decode(array, first, run);
    visit(first, run);
  }
}

}  // namespace rngcheck::contracts
