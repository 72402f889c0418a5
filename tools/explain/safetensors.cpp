#include "tools/explain/safetensors.hpp"

#include <cstdint>
#include <cstring>
#include <ios>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "rngcheck/text.hpp"
#include "tools/explain/array_bytes.hpp"

namespace rngcheck::explain {
namespace {

/// The format's own limit.
constexpr uint64_t kMostHeaderBytes = 100'000'000;

DType dtype_of(const std::string& name) {
  try {
    // No op makes fp8, so none could be found.
    if (!name.starts_with("F8_")) return parse_dtype(name);
  } catch (const InvalidArgument&) {  // NOLINT(bugprone-empty-catch): refused below
  }
  refuse("its dtype '", shortened(name),
         "' is not supported; save booleans, integers, BF16, or F16 to F64");
}

}  // namespace

std::map<std::string, StoredTensor> read_safetensors_header(std::istream& stream) {
  uint64_t length = 0;
  std::memcpy(&length, read_bytes(stream, sizeof(length), "the header's length").data(),
              sizeof(length));
  if (length > kMostHeaderBytes)
    refuse("its header claims ", length, " bytes, and the most is ", kMostHeaderBytes);
  const std::string text = read_text(stream, length, "the header");
  std::map<std::string, StoredTensor> tensors;
  try {
    const nlohmann::json header = nlohmann::json::parse(text);
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const nlohmann::json& offsets = entry.at("data_offsets");
      tensors[name] = {entry.at("dtype").get<std::string>(),
                       entry.at("shape").get<contracts::Shape>(), offsets.at(0).get<uint64_t>(),
                       offsets.at(1).get<uint64_t>()};
    }
  } catch (const nlohmann::json::exception& error) {
    refuse("its header is damaged: ", shortened(error.what(), 200));
  }
  return tensors;
}

contracts::Array read_tensor(std::istream& stream, const StoredTensor& stored) {
  const contracts::Operand operand{"x", dtype_of(stored.dtype), stored.shape};
  const uint64_t size = bytes_in(operand);
  if (stored.end < stored.begin || stored.end - stored.begin != size ||
      stored.begin > INT64_MAX / 2)
    refuse("its header is damaged: the offsets do not fit the shape (", join(stored.shape), ')');
  if (!stream.seekg(static_cast<std::streamoff>(stored.begin), std::ios::cur))
    refuse("it is truncated: it ends before byte ", stored.begin);
  return read_elements(stream, operand);
}

}  // namespace rngcheck::explain
