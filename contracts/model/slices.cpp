#include "contracts/model/slices.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>

#include "impl/reference/elements.hpp"

namespace rngcheck::contracts {
namespace {

Tensor view_of(const Array& array) {
  return Tensor::dense(const_cast<std::byte*>(array.bytes.data()), array.dtype(),
                       array.operand.shape);
}

Array gathered(const std::string& name, const Tensor& view) {
  Array result({name, view.dtype, {view.extents().begin(), view.extents().end()}});
  if (view.is_dense()) {
    std::copy_n(static_cast<const std::byte*>(view.data), result.bytes.size(),
                result.bytes.begin());
    return result;
  }
  for (int64_t i = 0, size = result.size(); i < size; ++i)
    result.set_bits(i, reference::load_bits(view, i));
  return result;
}

}  // namespace

Array first_along(const Array& array, std::span<const int> axes) {
  Tensor view = view_of(array);
  for (const int axis : axes) view.shape[axis] = std::min<int64_t>(view.shape[axis], 1);
  return gathered(array.operand.name, view);
}

Array spread_along(const Array& array, std::span<const int> axes) {
  Tensor view = view_of(array);
  for (const int axis : axes) view.strides[axis] = 0;
  return gathered(array.operand.name, view);
}

Array by_slices(const Array& array, std::span<const int> axes) {
  const Tensor plain = view_of(array);
  Tensor view = plain;
  Shape matrix = {1, 1};
  int place = 0;
  for (const bool is_inner : {false, true}) {
    for (int axis = 0; axis < plain.rank; ++axis) {
      if ((std::ranges::count(axes, axis) > 0) != is_inner) continue;
      view.shape[place] = plain.shape[axis];
      view.strides[place++] = plain.strides[axis];
      matrix[is_inner ? 1 : 0] *= plain.shape[axis];
    }
  }
  Array slices = gathered(array.operand.name, view);
  slices.operand.shape = matrix;
  return slices;
}

Array take_rows(const Array& array, std::span<const int64_t> rows) {
  Operand operand = array.operand;
  const int64_t row_bytes = std::ssize(array.bytes) / std::max<int64_t>(operand.shape.at(0), 1);
  operand.shape.front() = std::ssize(rows);
  Array taken(operand);
  auto to = taken.bytes.begin();
  for (const int64_t row : rows)
    to = std::copy_n(array.bytes.begin() + row * row_bytes, row_bytes, to);
  return taken;
}

}  // namespace rngcheck::contracts
