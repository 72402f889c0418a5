// Arrays cross to and from Python by DLPack, without a copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/model/array.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::python {

namespace nb = nanobind;

/// Another library's array, which stays alive as long as this does.
struct Borrowed {
  /// Raises TypeError for what is no array, or has a dtype or device that we do not take.
  Borrowed(nb::handle array, std::string_view name);

  nb::ndarray<nb::ro> owner;
  /// Booleans are u8.
  Tensor tensor;
};

/// A dense array of ours.
struct Owned {
  Owned(DType dtype, std::span<const int64_t> shape, Device device);

  std::shared_ptr<void> memory;
  Tensor tensor;
};

/// An object with `__dlpack__`, which keeps `memory` alive. The tensor is dense.
nb::object to_python(const Tensor& tensor, std::shared_ptr<void> memory);
inline nb::object to_python(const Owned& array) { return to_python(array.tensor, array.memory); }

/// Copies into a dense tensor of the same dtype and size. Only queued on `stream` if either is on
/// a GPU; a `from` that is there must be dense too.
void copy_elements(const Tensor& to, const Tensor& from, void* stream);

/// Copies on the host.
contracts::Array to_array(nb::handle array, const std::string& name);
std::vector<contracts::Array> to_outputs(nb::handle arrays);

/// Another library may have queued work on any stream.
void wait_for(Device device);

void bind_arrays(nb::module_& module);

}  // namespace rngcheck::python
