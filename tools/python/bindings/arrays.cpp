#include "tools/python/bindings/arrays.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "impl/reference/elements.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::python {
namespace {

using Code = nb::dlpack::dtype_code;

[[noreturn]] void refuse_type(const auto&... parts) { throw nb::type_error(cat(parts...).c_str()); }

nb::dlpack::dtype dlpack_type(DType dtype) {
  Code code = to_text(dtype).front() == 'u' ? Code::UInt : Code::Int;
  if (is_float(dtype)) code = dtype == DType::bf16 ? Code::Bfloat : Code::Float;
  // DLPack 1.1 has these, and nanobind no names for them.
  if (dtype == DType::f8e4m3) return {10, 8, 1};
  if (dtype == DType::f8e5m2) return {12, 8, 1};
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_of(nb::dlpack::dtype type, std::string_view name) {
  if (type == nb::dtype<bool>()) return DType::u8;
  for (int index = 0; index <= static_cast<int>(DType::f8e5m2); ++index) {
    if (dlpack_type(static_cast<DType>(index)) == type) return static_cast<DType>(index);
  }
  refuse_type(name, " has an unsupported dtype (", type.bits, "-bit ",
              type.code == static_cast<uint8_t>(Code::Complex) ? "complex" : "elements",
              "); convert it to bool, an integer, fp8, f16, bf16, f32 or f64");
}

Device device_of(const nb::ndarray<nb::ro>& array, std::string_view name) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Device::cpu();
  if (type == nb::device::cuda::value) return Device::cuda(array.device_id());
  refuse_type(name, " is on DLPack device type ", type, "; move it to the CPU or a CUDA GPU");
}

std::shared_ptr<void> allocate(size_t bytes, Device device) {
  constexpr size_t kAlignment = 256;
  const size_t rounded_up = (bytes / kAlignment + 1) * kAlignment;
  if (device.is_cuda()) return cuda::allocate(rounded_up, device.index);
  void* const memory = std::aligned_alloc(kAlignment, rounded_up);
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, std::free};
}

Owned copy_of(nb::handle array, bool to_host) {
  const Borrowed from(array, "the array");
  Owned copy(from.tensor.dtype, from.tensor.extents(),
             to_host ? Device::cpu() : from.tensor.device);
  const nb::gil_scoped_release unlocked;
  wait_for(from.tensor.device);
  copy_elements(copy.tensor, from.tensor, nullptr);
  wait_for(copy.tensor.device);
  return copy;
}

}  // namespace

Borrowed::Borrowed(nb::handle array, std::string_view name) {
  if (array.is_none() || !nb::try_cast(array, owner, false)) {
    refuse_type(name, " is a ", nb::inst_name(array).c_str(),
                " that DLPack cannot carry; give an array of bools, integers or floats");
  }
  if (owner.ndim() > kMaxRank)
    refuse(name, " has ", owner.ndim(), " axes, but the most is ", kMaxRank);
  tensor = Tensor::strided(const_cast<void*>(owner.data()), dtype_of(owner.dtype(), name),
                           {owner.shape_ptr(), owner.ndim()}, {owner.stride_ptr(), owner.ndim()},
                           device_of(owner, name));
  validate_input(tensor, name);
}

Owned::Owned(DType dtype, std::span<const int64_t> shape, Device device) {
  memory = allocate(element_count(shape) * size_of(dtype), device);
  tensor = Tensor::dense(memory.get(), dtype, shape, device);
}

nb::object to_python(const Tensor& tensor, std::shared_ptr<void> memory) {
  using Held = std::shared_ptr<void>;
  const nb::capsule owner(new Held(std::move(memory)),
                          [](void* held) noexcept { delete static_cast<Held*>(held); });
  const std::vector<size_t> shape(tensor.extents().begin(), tensor.extents().end());
  const int device = tensor.device.is_cuda() ? nb::device::cuda::value : nb::device::cpu::value;
  return nb::ndarray<nb::array_api>(tensor.data, shape.size(), shape.data(), owner, nullptr,
                                    dlpack_type(tensor.dtype), device, tensor.device.index)
      .cast();
}

void copy_elements(const Tensor& to, const Tensor& from, void* stream) {
  const int64_t size = from.size();
  const size_t bytes = size * size_of(from.dtype);
  if (size == 0) return;
  if (to.device.is_cuda() && !from.device.is_cuda() && !from.is_dense()) {
    const Owned dense(from.dtype, from.extents(), Device::cpu());
    copy_elements(dense.tensor, from, nullptr);
    // From memory that is not pinned, this has read it all when it returns.
    cuda::copy(to.data, dense.tensor.data, bytes, stream);
  } else if (to.device.is_cuda() || from.device.is_cuda()) {
    if (!from.is_dense()) refuse_type("a strided array on a GPU must be made contiguous first");
    cuda::copy(to.data, from.data, bytes, stream);
  } else if (from.is_dense()) {
    std::memcpy(to.data, from.data, bytes);
  } else {
    for (int64_t i = 0; i < size; ++i) reference::store_bits(to, i, reference::load_bits(from, i));
  }
}

contracts::Array to_array(nb::handle array, const std::string& name) {
  const Borrowed from(array, name);
  const Tensor& tensor = from.tensor;
  contracts::Array copy({name, tensor.dtype, {tensor.extents().begin(), tensor.extents().end()}});
  wait_for(tensor.device);
  copy_elements(copy.tensor(), tensor, nullptr);
  wait_for(tensor.device);
  return copy;
}

std::vector<contracts::Array> to_outputs(nb::handle arrays) {
  std::vector<contracts::Array> outputs;
  for (const nb::handle array : arrays)
    outputs.push_back(
        to_array(array, nb::len(arrays) == 1 ? "out" : cat("out[", outputs.size(), ']')));
  return outputs;
}

void wait_for(Device device) {
  if (device.is_cuda()) cuda::synchronize_device(device.index);
}

void bind_arrays(nb::module_& module) {
  module.def(
      "describe",
      [](nb::handle array, const std::string& name) {
        const Borrowed borrowed(array, name);
        const Tensor& tensor = borrowed.tensor;
        return std::tuple(to_text(tensor.dtype),
                          std::vector(tensor.extents().begin(), tensor.extents().end()),
                          tensor.device.is_cuda() ? cat("cuda:", tensor.device.index) : "cpu");
      },
      nb::arg("array").none(), nb::arg("name"));
  module.def(
      "copy", [](nb::handle array, bool to_host) { return to_python(copy_of(array, to_host)); },
      nb::arg("array"), nb::arg("to_host"));
  module.def("retyped", [](nb::handle array, const std::string& dtype) {
    Owned copy = copy_of(array, true);
    copy.tensor.dtype = parse_dtype(dtype);
    return to_python(copy);
  });
  module.def("bytes_of", [](nb::handle array) {
    const Owned copy = copy_of(array, true);
    return nb::bytes(copy.tensor.data, copy.tensor.size() * size_of(copy.tensor.dtype));
  });
}

}  // namespace rngcheck::python
