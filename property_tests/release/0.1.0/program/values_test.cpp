// The plain values of the installed headers, and the functions on them.
#include <gtest/gtest.h>

#include <type_traits>

#include "rngcheck/config.hpp"
#include "rngcheck/device.hpp"
#include "rngcheck/dtype.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/gpus.hpp"
#include "rngcheck/law.hpp"
#include "rngcheck/params.hpp"
#include "rngcheck/tensor.hpp"
#include "rngcheck/text.hpp"

namespace {

using namespace rngcheck;

static_assert(kHasCuda == (RNGCHECK_HAS_CUDA != 0) && kVersion[0] != '\0');
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(std::is_base_of_v<Error, InvalidArgument> && std::is_base_of_v<Error, Unavailable>);
static_assert(Device::cuda(1).is_cuda() && Device::cuda() == Device{Device::Kind::cuda, 0});
static_assert(Device::cpu().kind == Device::Kind::cpu && Device{}.index == 0);

/// It has no catch-all, so it does not compile once `Law` gains an alternative.
struct LawText {
  std::string operator()(Bits) const { return "bits"; }
  std::string operator()(Uniform law) const { return cat("uniform ", law.low, ' ', law.high); }
  std::string operator()(Normal law) const { return cat("normal ", law.mean, ' ', law.std); }
  std::string operator()(Exponential law) const { return cat("exponential ", law.rate); }
  std::string operator()(TruncatedNormal law) const {
    return cat("truncated ", law.mean, ' ', law.std, ' ', law.low, ' ', law.high);
  }
  std::string operator()(Bernoulli law) const { return cat("bernoulli ", law.p); }
  std::string operator()(Dropout law) const { return cat("dropout ", law.p); }
  std::string operator()(Randint law) const { return cat("randint ", law.low, ' ', law.high); }
};

std::string laws_text(const std::vector<Law>& laws) {
  std::string text;
  for (const Law& law : laws) text += cat(law.index(), ' ', std::visit(LawText{}, law), ';');
  return text;
}

TEST(ReleasedProgram, Laws) {
  EXPECT_EQ(laws_text({Law{}, Uniform{}, Normal{}, Exponential{}, TruncatedNormal{}, Bernoulli{},
                       Dropout{}, Randint{}}),
            "0 bits;1 uniform 0 1;2 normal 0 1;3 exponential 1;4 truncated 0 1 -2 2;"
            "5 bernoulli 0.5;6 dropout 0.5;7 randint 0 2147483648;");
  EXPECT_EQ(laws_text({Uniform{1, 2}, Normal{3, 4}, Exponential{5}, TruncatedNormal{1, 2, 3, 4},
                       Bernoulli{0.25}, Dropout{0.75}, Randint{-1, 6}}),
            "1 uniform 1 2;2 normal 3 4;3 exponential 5;4 truncated 1 2 3 4;"
            "5 bernoulli 0.25;6 dropout 0.75;7 randint -1 6;");
  EXPECT_EQ(laws_text({Normal{.std = 2}, Randint{.low = 1, .high = 3}}),
            "2 normal 0 2;7 randint 1 3;");
}

TEST(ReleasedProgram, Errors) {
  const Error& error = DeviceError("lost");
  EXPECT_STREQ(error.what(), "lost");
  EXPECT_THROW(refuse("n is ", 3), InvalidArgument);
  EXPECT_THROW(refuse_unknown("colour", "rde", {"red", "green"}), InvalidArgument);
}

TEST(ReleasedProgram, Devices) {
  EXPECT_EQ(to_text(Device::cpu()), "cpu");
  EXPECT_EQ(to_text(Device{.kind = Device::Kind::cuda, .index = 2}), "cuda:2");
  EXPECT_EQ(join(std::array{Backend::reference, Backend::cpu, Backend::cuda}),
            "reference, cpu, cuda");
  EXPECT_EQ(parse_backend("cuda"), Backend::cuda);
  EXPECT_EQ(select_backend({}, Device::cpu()), Backend::cpu);
  EXPECT_EQ(select_backend({Backend::reference, nullptr, 2}, Device::cpu()), Backend::reference);
  const Execution on_device{.backend = Backend::cuda, .stream = nullptr, .workers = 1};
  EXPECT_THROW(select_backend(on_device, Device::cpu()), InvalidArgument);
}

TEST(ReleasedProgram, Geometries) {
  std::map<std::string, GpuGeometry> known;
  for (const GpuModel& model : known_gpus()) known[model.name] = model.geometry;
  const GpuModel released[] = {
      {"v100", {80, 2048}},       {"t4", {40, 1024}},       {"a10", {72, 1536}},
      {"a100", {108, 2048}},      {"l4", {58, 1536}},       {"l40s", {142, 1536}},
      {"rtx3090", {82, 1536}},    {"rtx4090", {128, 1536}}, {"h100", {132, 2048}},
      {"h100-pcie", {114, 2048}}, {"h200", {132, 2048}},    {"b200", {148, 2048}}};
  for (const GpuModel& model : released) {
    EXPECT_TRUE(known[model.name] == model.geometry) << model.name;
    EXPECT_TRUE(named_geometry(model.name) == model.geometry) << model.name;
  }
  EXPECT_THROW(validate(GpuGeometry{.sm_count = 1, .threads_per_sm = 100}), InvalidArgument);
}

TEST(ReleasedProgram, DTypes) {
  using enum DType;
  std::string all;
  for (const DType dtype : {u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64}) {
    EXPECT_EQ(parse_dtype(to_text(dtype)), dtype);
    all += cat(dtype, is_float(dtype) ? '.' : ':', size_of(dtype), ' ');
  }
  EXPECT_EQ(all, "u8:1 u16:2 u32:4 u64:8 i8:1 i16:2 i32:4 i64:8 f16.2 bf16.2 f32.4 f64.8 ");
  EXPECT_EQ(value_of(f16, 0x3E00), 1.5);
  EXPECT_EQ(bits_of(bf16, 1.5), 0x3FC0U);
  EXPECT_EQ(spacing_at(f32, 1), 0x1p-23);
  EXPECT_EQ(element_text(i8, 0xFF), "-1");
}

TEST(ReleasedProgram, Params) {
  static_assert(std::is_same_v<Param, std::variant<int64_t, double, std::string>>);
  const Params params = {{"n", parse_param("3", "n")}, {"p", 0.5}, {"mode", "fast"}};
  EXPECT_EQ(integer_param(params, "n"), 3);
  EXPECT_EQ(real_param(params, "p"), 0.5);
  EXPECT_EQ(word_param(params, "mode"), "fast");
  EXPECT_EQ(param_text(params.find(std::string_view("p"))->second), "0.5");
  EXPECT_THROW(real_param(params, "mode"), InvalidArgument);
}

TEST(ReleasedProgram, Tensors) {
  std::array<float, 6> data{};
  const std::array<int64_t, 2> shape = {2, 3};
  const std::array<int64_t, 2> repeating = {0, 1};
  const Tensor dense = Tensor::dense(data.data(), DType::f32, shape);
  const Tensor rows = Tensor::strided(data.data(), DType::f32, shape, repeating, Device::cpu());
  const Tensor flat = Tensor::flat(data.data(), DType::f32, 6);
  const Tensor by_place{data.data(), DType::f32, Device::cpu(), 2, {2, 3}, {3, 1}};
  const Tensor by_name{.data = data.data(),
                       .dtype = DType::f32,
                       .device = {},
                       .rank = 1,
                       .shape = {3},
                       .strides = {2}};
  static_assert(kMaxRank == 8);
  EXPECT_EQ(dense.strides, by_place.strides);
  EXPECT_EQ(element_count(dense.extents()), flat.size());
  EXPECT_TRUE(by_place.is_dense());
  EXPECT_FALSE(by_name.is_dense());
  validate_input(rows, "rows");
  EXPECT_THROW(validate_output(rows, "rows"), InvalidArgument);
  EXPECT_THROW(validate_alike(flat, "flat", dense, "dense"), InvalidArgument);
}

TEST(ReleasedProgram, Text) {
  EXPECT_EQ(to_text(0.1) + to_text("a") + to_text('b') + to_text(7U), "0.1ab7");
  EXPECT_EQ(join(split("a,b", ','), "+"), "a+b");
  EXPECT_EQ(rounded(3.14159) + ' ' + rounded(3.14159, 2), "3.14 3.1");
  EXPECT_EQ(to_hex(255, 2), "00ff");
  EXPECT_EQ(parse_unsigned("0x10", "n"), 16U);
  EXPECT_EQ(parse_integer("-5", "n"), -5);
  EXPECT_THROW(parse_integer("5", "n", 0, 4), InvalidArgument);
  EXPECT_EQ(parse_real("1e3", "x"), 1000);
}

}  // namespace
