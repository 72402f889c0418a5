#include "tools/explain/array_bytes.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ios>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "contracts/support/memory.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::explain {
namespace {

constexpr size_t kMostAxes = 64;
constexpr uint64_t kMostBytes = uint64_t{32} << 30;
/// The array itself, and a reading of it in another order or dtype.
constexpr uint64_t kCopies = 2;

/// Nothing for a stream that cannot seek.
std::optional<uint64_t> bytes_left(std::istream& stream) {
  const std::streamoff here = stream.tellg();
  if (here < 0) return std::nullopt;
  const std::streamoff end = stream.seekg(0, std::ios::end).tellg();
  stream.seekg(here);
  return std::max<std::streamoff>(end - here, 0);
}

void require_bytes(uint64_t held, uint64_t count, std::string_view what) {
  if (held < count) refuse("it is truncated: ", what, " needs ", count, " bytes and has ", held);
}

}  // namespace

contracts::Bytes read_bytes(std::istream& stream, uint64_t count, std::string_view what) {
  const std::optional<uint64_t> left = bytes_left(stream);
  if (left) require_bytes(*left, count, what);
  // A pipe shows its length only as it is read.
  const uint64_t step = left ? count : 1 << 20;
  contracts::Bytes bytes;
  while (bytes.size() < count && stream) {
    const size_t before = bytes.size();
    bytes.resize(std::min(count, before + step));
    stream.read(reinterpret_cast<char*>(&bytes[before]),
                static_cast<std::streamsize>(bytes.size() - before));
    bytes.resize(before + stream.gcount());
  }
  require_bytes(bytes.size(), count, what);
  return bytes;
}

std::string read_text(std::istream& stream, uint64_t count, std::string_view what) {
  const contracts::Bytes bytes = read_bytes(stream, count, what);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

uint64_t bytes_in(const contracts::Operand& operand) {
  if (operand.shape.size() > kMostAxes) refuse("it has more than ", kMostAxes, " axes");
  uint64_t size = size_of(operand.dtype);
  for (const int64_t extent : operand.shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size))
      refuse("its header claims the shape (", join(operand.shape), "), which no file can hold");
  }
  return size;
}

contracts::Array read_elements(std::istream& stream, const contracts::Operand& operand) {
  const uint64_t size = bytes_in(operand);
  const std::string what = cat("the shape (", join(operand.shape), ')');
  if (const std::optional<uint64_t> left = bytes_left(stream)) require_bytes(*left, size, what);
  const auto refuse_size = [&](const std::string& why) {
    refuse(what, " takes ", contracts::size_text(size), why,
           "; save its first rows, which tell as much");
  };
  if (size > kMostBytes) refuse_size(cat(", and the limit is ", contracts::size_text(kMostBytes)));
  // Only an array of some size is worth the asking.
  if (size > 1 << 20 && kCopies * size > contracts::memory_cap()) {
    refuse_size(cat(" and explaining it twice that, but this process may have ",
                    contracts::size_text(contracts::memory_cap()), " of memory"));
  }
  contracts::Array array;
  array.operand = operand;
  array.bytes = read_bytes(stream, size, what);
  return array;
}

}  // namespace rngcheck::explain
