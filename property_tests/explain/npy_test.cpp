#include "tools/explain/npy.hpp"

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::explain {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::string file_of(const std::string& header, const std::string& data, char version = 1) {
  return cat("\x93NUMPY", version, '\0', static_cast<char>(header.size() + 1),
             std::string(version == 1 ? 1 : 3, '\0'), header, '\n', data);
}

std::string header_of(const char* descr, const char* shape, const char* fortran = "False") {
  return cat("{'descr': ", descr, ", 'fortran_order': ", fortran, ", 'shape': ", shape, ", }");
}

Array read(const std::string& file) {
  std::istringstream stream(file);
  return read_npy(stream).array;
}

std::vector<double> values_of(const Array& array) {
  std::vector<double> values(array.size());
  for (int64_t i = 0; i < array.size(); ++i) values[i] = array.value(i);
  return values;
}

TEST(Npy, ReadsEachVersionAndByteOrderAlike) {
  for (const char version : {1, 2, 3}) {
    EXPECT_THAT(values_of(read(file_of(header_of("'<i2'", "(2,)"), "\1\2\xFF\xFF", version))),
                ElementsAre(513, -1));
    EXPECT_THAT(values_of(read(file_of(header_of("'>f4'", "(1,)"), "\x3F\xC0\0\0"s, version))),
                ElementsAre(1.5));
  }
}

TEST(Npy, PutsFortranOrderInRows) {
  const Array array =
      read(file_of(header_of("'|u1'", "(2, 3, 2)", "True"), "\0\6\2\10\4\12\1\7\3\11\5\13"s));
  EXPECT_THAT(array.operand.shape, ElementsAre(2, 3, 2));
  EXPECT_THAT(values_of(array), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST(Npy, ReadsScalarsEmptyArraysAndOtherWritersHeaders) {
  EXPECT_THAT(values_of(read(file_of(header_of("'|b1'", "()"), "\1"))), ElementsAre(1));
  EXPECT_EQ(read(file_of(header_of("'<f8'", "(4, 0)", "True"), "")).size(), 0);
  EXPECT_THAT(
      values_of(read(file_of(R"({"shape":(1L,),"descr":"u1","fortran_order":False})", "\7"))),
      ElementsAre(7));
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string file = file_of(header_of("'<f4'", "(2,)"), "12345678");
  for (size_t length = 0; length < file.size(); ++length) {
    RNGCHECK_EXPECT_REFUSED(read(file.substr(0, length)), "it is truncated");
  }
}

TEST(Npy, NamesWhatIsWrong) {
  const auto with = [](const char* descr, const char* shape) {
    return read(file_of(header_of(descr, shape), "1234"));
  };
  RNGCHECK_EXPECT_REFUSED(with("'|O'", "(1,)"), "Python objects");
  RNGCHECK_EXPECT_REFUSED(with("[('a', '<f4')]", "(1,)"), "structured");
  RNGCHECK_EXPECT_REFUSED(with("'<c8'", "(1,)"), "'<c8' is not supported");
  RNGCHECK_EXPECT_REFUSED(with("'<f4'", "(-1,)"), "a size of 0 or more");
  RNGCHECK_EXPECT_REFUSED(with("'<f4'", "(1000000000000000,)"),
                          "needs 4000000000000000 bytes and has 4");
  RNGCHECK_EXPECT_REFUSED(with("'<f4'", "(4294967296, 4294967296)"), "no file can hold");
  RNGCHECK_EXPECT_REFUSED(read(file_of("{'shape': ()}", "")), "must have descr");
  RNGCHECK_EXPECT_REFUSED(read(file_of("{}", "", 4)), "version 4.0");
  RNGCHECK_EXPECT_REFUSED(read("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), "claims 4294967295 bytes");
  RNGCHECK_EXPECT_REFUSED(read("PK\3\4 and so on"), "zip archive");
  RNGCHECK_EXPECT_REFUSED(read("0.5, 0.25, 0.125"), "no .npy file");
}

}  // namespace
}  // namespace rngcheck::explain
