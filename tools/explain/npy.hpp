// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <istream>

#include "contracts/model/array.hpp"

namespace rngcheck::explain {

using contracts::Array;

struct NpyFile {
  /// Row-major and little-endian, however it was stored. Booleans are u8.
  Array array;
  bool fortran_order = false;
};

/// Refuses a damaged file and any dtype but booleans, integers and f16 to f64, with the cause.
NpyFile read_npy(std::istream& stream);

/// The array with its axes reversed.
Array transposed(const Array& array);

}  // namespace rngcheck::explain
