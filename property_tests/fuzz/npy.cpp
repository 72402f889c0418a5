#include "tools/explain/npy.hpp"

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

#include "property_tests/fuzz/harness.hpp"

void rngcheck::fuzz::try_input(std::string_view input) {
  using namespace explain;
  std::istringstream stream{std::string(input)};
  Array array;
  if (!accepts([&] { array = read_npy(stream).array; })) return;

  uint64_t count = 1;
  for (const int64_t extent : array.operand.shape) count *= extent;
  require(count * size_of(array.dtype()) == array.bytes.size(), "the bytes fill the shape");
  require(array.bytes.size() < input.size(), "the array comes from the file");
  require(transposed(transposed(array)).bytes == array.bytes, "transposing loses nothing");
}
