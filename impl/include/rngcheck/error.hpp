#pragma once

#include <stdexcept>

namespace rngcheck {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input was refused. No output and no state has changed.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// This machine or build cannot do it: no GPU, or built without CUDA.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// A CUDA call failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace rngcheck
