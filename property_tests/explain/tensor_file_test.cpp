// The files were saved by NumPy, PyTorch and safetensors, after torch.manual_seed(42).
#include "tools/explain/tensor_file.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <cstddef>
#include <fstream>
#include <ios>
#include <string>

#include "contracts/support/files.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::explain {
namespace {

using ::testing::ElementsAre;

std::string data(const char* name) {
  return cat(RNGCHECK_SOURCE_DIR "/property_tests/data/", name);
}

Array from_bytes(const std::string& bytes, const std::string& key) {
  const contracts::TemporaryFolder folder;
  std::ofstream(folder.path() / "x", std::ios::binary) << bytes;
  return read_exhibit(folder.path() / "x", key).array;
}

TEST(TensorFile, EachFormatGivesTheSameArray) {
  const Array weight = read_exhibit(data("one.npz"), "").array;
  EXPECT_THAT(weight.operand.shape, ElementsAre(6, 8));
  EXPECT_NEAR(weight.value(0), 1.9269, 1e-4);
  for (const char* file : {"two.npz", "four.safetensors"}) {
    const Exhibit read = read_exhibit(data(file), "weight");
    EXPECT_EQ(read.name, data(file) + "[weight]");
    EXPECT_EQ(read.array.operand.shape, weight.operand.shape);
    EXPECT_TRUE(read.array.bytes == weight.bytes) << file;
  }
  EXPECT_TRUE(read_exhibit(data("two.npz"), "bias").array.bytes ==
              read_exhibit(data("four.safetensors"), "bias").array.bytes);
}

TEST(TensorFile, ABf16TensorIsExplainedAsOne) {
  const Exhibit half = read_exhibit(data("four.safetensors"), "half");
  const Origin origin = find_origins(half.array, {42, 100}).matches.at(0).origin;
  EXPECT_EQ(origin.profile->name, "torch-cpu");
  EXPECT_EQ(origin.request.dtype, DType::bf16);
}

TEST(TensorFile, SaysWhatToDoAboutTheRest) {
  RNGCHECK_EXPECT_REFUSED(read_exhibit(data("two.npz"), ""), "choose one with --key: bias, weight");
  RNGCHECK_EXPECT_REFUSED(read_exhibit(data("four.safetensors"), "wieght"),
                          "did you mean 'weight'");
  RNGCHECK_EXPECT_REFUSED(read_exhibit(data("four.safetensors"), "tiny"),
                          "'F8_E4M3' is not supported");
  for (const char* file : {"weight.pt", "legacy.pt"})
    RNGCHECK_EXPECT_REFUSED(read_exhibit(data(file), ""), "Convert it with numpy.save(");
}

TEST(TensorFile, OneThatIsCutAnywhereIsRefusedOrWhole) {
  for (const char* name : {"two.npz", "four.safetensors"}) {
    const std::string file = contracts::read_file(data(name));
    const Array whole = from_bytes(file, "weight");
    size_t refused = 0;
    for (size_t length = 0; length < file.size(); ++length) {
      try {
        EXPECT_TRUE(from_bytes(file.substr(0, length), "weight").bytes == whole.bytes) << length;
      } catch (const InvalidArgument&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, file.size() / 2);
  }
}

TEST(TensorFile, DamageIsNamed) {
  std::string zip = contracts::read_file(data("one.npz"));
  zip[zip.find("NUMPY") + 200] ^= 1;
  RNGCHECK_EXPECT_REFUSED(from_bytes(zip, ""), "CRC");
  const std::string file = contracts::read_file(data("four.safetensors"));
  const auto with = [&](const char* from, const char* to) {
    return from_bytes(boost::replace_all_copy(file, from, to), "weight");
  };
  RNGCHECK_EXPECT_REFUSED(with("[6,8]", "[6,9]"), "the offsets do not fit the shape (6, 9)");
  RNGCHECK_EXPECT_REFUSED(with("[6,8]", "[-48]"), "no file can hold");
  RNGCHECK_EXPECT_REFUSED(with("\"shape\"", "\"shapf\""), "header is damaged");
}

}  // namespace
}  // namespace rngcheck::explain
