// The safetensors format: the length of a JSON header, that header, and the tensors' bytes.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>

#include "contracts/model/array.hpp"

namespace rngcheck::explain {

struct StoredTensor {
  /// As the file has it, since only the dtype of the tensor that is read has to be one of ours.
  std::string dtype;
  contracts::Shape shape;
  /// Counted from the end of the header.
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Leaves the stream at the end of the header.
std::map<std::string, StoredTensor> read_safetensors_header(std::istream& stream);

/// The stream is at the end of the header, and can seek.
contracts::Array read_tensor(std::istream& stream, const StoredTensor& stored);

}  // namespace rngcheck::explain
