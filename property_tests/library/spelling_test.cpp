// Names and counts as people type them.
#include <cstdint>
#include <utility>
#include <vector>
#include "property_tests/support/expectations.hpp"
#include "rngcheck/gpus.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

TEST(Counts, AreExactInEachForm) {
  const std::vector<std::pair<const char*, uint64_t>> forms = {
      {"1000000", 1000000},
      {"1_000_000", 1000000},
      {"1e6", 1000000},
      {"1E+06", 1000000},
      {"2.5e3", 2500},
      {"1000.0", 1000},
      {"2**20", 1048576},
      {"2^20", 1048576},
      {"1<<20", 1048576},
      {"10**6", 1000000},
      {"2**32+5", 4294967301},
      {"2**64-1", UINT64_MAX},
      {"0x1e3", 483},
      {"0xFFFF_FFFF", UINT32_MAX},
      {"010", 10},
      {"0e99", 0},
      {"1**999", 1},
      {"1.8446744073709551615e19", UINT64_MAX},
      {"9007199254740993e0", 9007199254740993}};
  for (const auto& [text, value] : forms) EXPECT_EQ(parse_unsigned(text, "n"), value) << text;
  EXPECT_EQ(parse_integer("-2**63", "n"), INT64_MIN);
  EXPECT_EQ(parse_integer("-2**31+1", "n"), -2147483647);
  EXPECT_EQ(parse_integer("-1e+3", "n"), -1000);
  EXPECT_EQ(parse_param("2**62+1", "high"), Param(int64_t{4611686018427387905}));
  EXPECT_EQ(parse_real("1_000", "x"), 1000);
}

TEST(Counts, ThatAreNoWholeNumberOrCouldMeanTwoAreRefused) {
  for (const char* text :
       {"",       "1.5", "1e-3",  "1.25e1", "2**64", "1e20", "2**999", "1<<64", "1<<20-1",
        "2**3-9", "-1",  "1,000", "1 000",  "_1",    "1_",   "1__0",   "e3",    "1e",
        ".",      "2**", "2***3", "2**-1",  "1k",    "0x",   "0x-1",   "1._0"})
    RNGCHECK_EXPECT_REFUSED(parse_unsigned(text, "--n"), "--n must be a whole number");
  RNGCHECK_EXPECT_REFUSED(parse_integer("2**63", "n"), "whole number");
  RNGCHECK_EXPECT_REFUSED(parse_integer("--1", "n"), "whole number");
}

TEST(Names, OfDtypesAreAsAnyFrameworkHasThem) {
  for (const char* name : {"F32", "float32", "FP32", "float", "torch.float32", "np.float32"})
    EXPECT_EQ(parse_dtype(name), DType::f32) << name;
  for (const char* name : {"fp16", "half", "Float16"}) EXPECT_EQ(parse_dtype(name), DType::f16);
  EXPECT_EQ(parse_dtype("BFloat16"), DType::bf16);
  EXPECT_EQ(parse_dtype("double"), DType::f64);
  EXPECT_EQ(parse_dtype("int64"), DType::i64);
  EXPECT_EQ(parse_dtype("uint8"), DType::u8);
  RNGCHECK_EXPECT_REFUSED(parse_dtype("float8"), "unknown dtype 'float8'");
  RNGCHECK_EXPECT_REFUSED(parse_dtype("randn"), "unknown dtype");
}

TEST(Names, OfModelsAreAlsoAsTheDriverPrintsThem) {
  const std::vector<std::pair<const char*, int>> sm_counts = {
      {"H100", 132},      {"NVIDIA H100 80GB HBM3", 132},   {"NVIDIA H100 PCIe", 114},
      {"h100_pcie", 114}, {"NVIDIA A100-SXM4-40GB", 108},   {"NVIDIA A100 80GB PCIe", 108},
      {"Tesla T4", 40},   {"NVIDIA GeForce RTX 4090", 128}, {"A10", 72},
      {"NVIDIA A10G", 80}};
  for (const auto& [name, count] : sm_counts)
    EXPECT_EQ(named_geometry(name).sm_count, count) << name;
  EXPECT_EQ(named_geometry("a10g"), (GpuGeometry{80, 1536}));
  for (const GpuModel& model : known_gpus()) EXPECT_EQ(named_geometry(model.name), model.geometry);
  // These have other numbers of SMs.
  for (const char* name : {"RTX 3090 Ti", "RTX 4090 D", "NVIDIA A100-SXM4-40GB MIG 1g.5gb"})
    RNGCHECK_EXPECT_REFUSED(named_geometry(name), "unknown GPU");
  RNGCHECK_EXPECT_REFUSED(named_geometry("H1000"), "did you mean 'h100'");
}

TEST(Names, OfProfilesOpsAndBackEndsHaveAliases) {
  EXPECT_EQ(find_profile("PyTorch_GPU").name, "torch-cuda");
  EXPECT_EQ(find_profile("portable").op("RandN", DType::f32).name, "normal");
  EXPECT_EQ(find_profile("portable").op_named("trunc_normal_"), "truncated-normal");
  EXPECT_EQ(parse_backend("GPU"), Backend::cuda);
}

TEST(Messages, EchoOnlyTheEndsOfALongText) {
  EXPECT_EQ(shortened("abcdefghij", 4), "ab...ij");
  EXPECT_EQ(shortened("aéééééz", 4), "a...éz");
  EXPECT_EQ(shortened("short"), "short");
  const std::string word(1 << 20, 'x');
  EXPECT_THAT([&] { find_profile(word); },
              ::testing::ThrowsMessage<InvalidArgument>(::testing::Truly(
                  [](const std::string& message) { return message.size() < 500; })));
}

}  // namespace
}  // namespace rngcheck::testing
