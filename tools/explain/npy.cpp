#include "tools/explain/npy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <istream>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "contracts/reports/escape.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/array_bytes.hpp"

namespace rngcheck::explain {
namespace {

constexpr uint64_t kMostHeaderBytes = 1 << 20;

struct Header {
  DType dtype = DType::f32;
  bool big_endian = false;
  bool fortran_order = false;
  contracts::Shape shape;
};

std::string excerpt(std::string_view text) { return contracts::printable(text.substr(0, 24)); }

DType dtype_of(std::string_view descr) {
  const std::string_view type = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (type == "b1") return DType::u8;
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::u64, DType::i8, DType::i16,
                            DType::i32, DType::i64, DType::f16, DType::f32, DType::f64}) {
    if (type == cat(to_text(dtype).front(), size_of(dtype))) return dtype;
  }
  if (type.starts_with('O')) refuse("it holds Python objects; save an array of numbers");
  refuse("its dtype '", excerpt(descr),
         "' is not supported; save booleans, integers or float16 to float64 (bf16 as float32)");
}

/// Reads the Python literal that describes the array.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    std::set<std::string_view> keys;
    read_list("{", "}", [&] {
      const std::string_view key = string();
      keys.insert(key);
      expect(":");
      read_value(key, header);
    });
    if (keys.size() != 3) refuse("its header must have descr, fortran_order and shape");
    skip_spaces();
    if (!rest_.empty()) fail("its end");
    return header;
  }

 private:
  void read_value(std::string_view key, Header& header) {
    if (key == "descr") {
      if (accept("[") || accept("(")) refuse("its dtype is structured; save one field of it");
      const std::string_view descr = string();
      header.dtype = dtype_of(descr);
      header.big_endian = descr.starts_with('>');
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!header.fortran_order) expect("False");
    } else if (key == "shape") {
      header.shape.clear();
      read_list("(", ")", [&] { header.shape.push_back(extent()); });
    } else {
      refuse("its header has the unknown key '", excerpt(key), "'");
    }
  }

  void read_list(std::string_view open, std::string_view close, const auto& read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"') expect("\"");
    const size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail("a closing quote");
    return take(length + 1).substr(0, length);
  }

  int64_t extent() {
    skip_spaces();
    const std::string_view digits = take(rest_.find_first_not_of("0123456789"));
    if (digits.empty()) fail("a size of 0 or more");
    accept("L");  // From Python 2.
    return parse_integer(excerpt(digits), "the size of an axis");
  }

  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_spaces() { take(rest_.find_first_not_of(" \t\r\n")); }

  bool accept(std::string_view word) {
    skip_spaces();
    return rest_.starts_with(word) && !take(word.size()).empty();
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail(word);
  }

  [[noreturn]] void fail(std::string_view expected) const {
    refuse("its header is damaged: expected ", expected, " at '", excerpt(rest_), "'");
  }

  std::string_view rest_;
};

Header read_header(std::istream& stream) {
  const std::string start = read_text(stream, 8, "the signature");
  if (start.starts_with("PK")) refuse("it is a zip archive, which cannot be read from a pipe");
  if (!start.starts_with("\x93NUMPY"))
    refuse("it is no .npy file, nor .npz or .safetensors; save it with numpy.save");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3 || start[7] != 0) {
    refuse("its format version ", version, '.', int{static_cast<unsigned char>(start[7])},
           " is not 1.0, 2.0 or 3.0");
  }
  const contracts::Bytes length_bytes =
      read_bytes(stream, version == 1 ? 2 : 4, "the header's length");
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMostHeaderBytes) {
    refuse("its header claims ", length, " bytes, and the most is ", kMostHeaderBytes);
  }
  return HeaderParser(read_text(stream, length, "the header")).parse();
}

}  // namespace

NpyFile read_npy(std::istream& stream) {
  const Header header = read_header(stream);
  const int width = size_of(header.dtype);
  Array array = read_elements(stream, {"x", header.dtype, header.shape});
  for (auto at = array.bytes.begin(); header.big_endian && at != array.bytes.end(); at += width) {
    std::reverse(at, at + width);
  }
  if (!header.fortran_order) return {std::move(array), false};
  std::ranges::reverse(array.operand.shape);
  return {transposed(array), true};
}

Array transposed(const Array& array) {
  Array result = array;
  std::ranges::reverse(result.operand.shape);
  for (int64_t i = 0, count = array.size(); i < count; ++i) {
    int64_t rest = i;
    int64_t place = 0;
    for (const int64_t extent : result.operand.shape) {
      place = place * extent + rest % extent;
      rest /= extent;
    }
    result.set_bits(place, array.bits(i));
  }
  return result;
}

}  // namespace rngcheck::explain
