// What a call consumes and what it refuses, and the facts that docs/portable.md pins.
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "impl/base/portable_constants.hpp"
#include "property_tests/library/portable_cases.hpp"
#include "property_tests/library/published_engines.hpp"

namespace rngcheck::testing {
namespace {

using enum DType;

TEST(PortableEngine, ThePublishedBlocksComeOut) {
  for (const auto& [rounds, counter, key, output] : published_blocks("philox4x32")) {
    const reference::Block start = {counter[0], counter[1], counter[2], counter[3]};
    EXPECT_THAT(reference::philox4x32(start, {key[0], key[1]}, rounds),
                ::testing::ElementsAreArray(output));
  }
}

TEST(PortableManual, ListsTheCoefficientsInUse) {
  std::vector<double> used;
  const auto add = [&](const auto&... tables) {
    (used.insert(used.end(), tables.begin(), tables.end()), ...);
  };
  using Single = detail::Polynomials<float>;
  using Double = detail::Polynomials<double>;
  add(Single::kLog, Single::kRadiusLog, Single::kSine, Single::kCosine);
  add(Double::kLog, Double::kRadiusLog, Double::kSine, Double::kCosine);
  for (const auto& piece : detail::kQuantile) add(piece);

  std::ifstream manual(RNGCHECK_SOURCE_DIR "/docs/portable.md");
  std::vector<double> listed;
  bool in_tables = false;
  for (std::string word; manual >> word;) {
    if (word.starts_with("```")) in_tables = word == "```coefficients";
    if (in_tables && word.find("0x") != std::string::npos) listed.push_back(std::stod(word));
  }
  EXPECT_EQ(listed, used);
}

TEST(PortableCalls, UseTheirWordsRoundedUpToABlock) {
  struct Use {
    Law law;
    DType dtype;
    uint64_t words_for_five;
  };
  const std::vector<Use> uses = {{Bits{}, u32, 8},
                                 {Uniform{}, f16, 8},
                                 {Uniform{}, f64, 12},
                                 {Normal{}, f32, 8},
                                 {Normal{}, f64, 12},
                                 {Exponential{}, bf16, 8},
                                 {Exponential{}, f64, 12},
                                 {TruncatedNormal{}, f32, 8},
                                 {TruncatedNormal{}, f64, 12},
                                 {Bernoulli{0}, u8, 8},
                                 {Bernoulli{1}, u8, 8},
                                 {Randint{0, 1}, i32, 12},
                                 {Randint{0, 1LL << 32}, i64, 12},
                                 {Randint{-1, 1LL << 32}, i64, 20}};
  for (const auto& [law, dtype, words] : uses) {
    SCOPED_TRACE(cat("law ", law.index(), " in ", dtype));
    Generator generator;
    filled(Backend::cpu, {law, dtype}, 0, generator);
    filled(Backend::cpu, {law, dtype}, 5, generator);
    EXPECT_EQ(generator.position().offset, words);
    EXPECT_EQ(portable::words_used(law, dtype, 5), words);
  }
  EXPECT_EQ(portable::words_used(Dropout{0}, f64, 5), 8U);
  EXPECT_EQ(portable::words_used(Uniform{}, f64, 1LL << 59), 1ULL << 60);
}

/// After each test neither the generator nor the output may have changed.
class PortableRefusals : public ::testing::Test {
 protected:
  static constexpr Position kStart{1, 2, kLastOffset - 16};

  void SetUp() override { generator.set_position(kStart); }
  void TearDown() override {
    EXPECT_EQ(generator.position(), kStart);
    EXPECT_THAT(memory, ::testing::Each(0U));
  }

  Tensor at(int slot, DType dtype, int64_t n = 4) { return Tensor::flat(&memory[slot], dtype, n); }
  void expect_refused(const Law& law, DType dtype, const char* words) {
    RNGCHECK_EXPECT_REFUSED(portable::fill(at(0, dtype), law, generator), words);
  }

  Generator generator;
  std::array<uint64_t, 32> memory{};
};

TEST_F(PortableRefusals, Parameters) {
  expect_refused(Uniform{1, 1}, f64, "[1, 1) holds no f64 value");
  expect_refused(Uniform{2, 1}, f32, "holds no f32 value");
  expect_refused(Uniform{1, 1 + 1e-9}, f32, "holds no f32 value");
  expect_refused(Uniform{1.001, 1.002}, bf16, "holds no bf16 value");
  expect_refused(Uniform{NAN, 1}, f32, "low must be finite");
  expect_refused(Uniform{0, 1e39}, f32, "high must be finite in f32, not 1e+39");
  expect_refused(Uniform{-3e38, 3e38}, f32, "overflows f32");
  expect_refused(Uniform{0, 65537}, f16, "overflows f16");
  expect_refused(Uniform{-65505, 0}, f16, "overflows f16");
  expect_refused(Normal{0, -1e-60}, f32, "std must be 0 or more, not -1e-60");
  expect_refused(Normal{0, NAN}, f32, "std must be finite");
  expect_refused(Normal{INFINITY, 1}, f64, "mean must be finite");
  expect_refused(Normal{0, 9690}, f16, "overflows f16");
  expect_refused(Normal{-1e308, 1e307}, f64, "overflows f64");
  expect_refused(Exponential{0}, f32, "rate must be above 0, not 0");
  expect_refused(Exponential{NAN}, f64, "rate must be above 0");
  expect_refused(Exponential{INFINITY}, f64, "rate must be finite");
  expect_refused(Exponential{1e-60}, f32, "overflows f32");
  expect_refused(Exponential{3e-4}, f16, "overflows f16");
  expect_refused(TruncatedNormal{0, 1, 2, -2}, f32, "holds no f32 value");
  expect_refused(TruncatedNormal{0, 1, NAN, 2}, f32, "holds no f32 value");
  expect_refused(TruncatedNormal{0, 1, 0.1, 0.1}, f16, "holds no f16 value");
  expect_refused(TruncatedNormal{0, 1, INFINITY, INFINITY}, f64, "holds no f64 value");
  expect_refused(TruncatedNormal{0, 1, 30.01, 40}, f32, "beyond 30 sigma");
  expect_refused(TruncatedNormal{0, 0.01, -2, -1}, f64, "beyond 30 sigma");
  expect_refused(TruncatedNormal{3, 0, -2, 2}, f32, "beyond 30 sigma");
  expect_refused(TruncatedNormal{0, -1, -2, 2}, f32, "std must be 0 or more");
  expect_refused(TruncatedNormal{0, 2e4, 0, INFINITY}, f16, "overflows f16");
  expect_refused(TruncatedNormal{1e308, 1e308, -1e308, 0}, f64, "the distance from mean");
  for (const double p : {-1e-9, 1.5, double{NAN}}) {
    expect_refused(Bernoulli{p}, u8, "p must be from 0 to 1");
    RNGCHECK_EXPECT_REFUSED(portable::dropout(at(0, f32), {}, at(8, f32), {p}, generator),
                            "p must be");
  }
  expect_refused(Randint{3, 3}, i64, "holds no integer");
  expect_refused(Randint{0, (1LL << 31) + 1}, i32, "overflows i32");
  expect_refused(Randint{-(1LL << 31) - 1, 0}, i32, "overflows i32");
}

TEST_F(PortableRefusals, NotWhatJustFits) {
  const std::vector<Law> laws = {Uniform{-65504, 65536}, Normal{0, 9680}, Exponential{3.5e-4},
                                 TruncatedNormal{0, 1e4, 0, INFINITY}};
  for (const Law& law : laws) EXPECT_NO_THROW(portable::words_used(law, f16, 1)) << law.index();
  Generator last;
  last.seek(kLastOffset - 4);
  filled(Backend::cpu, {Bits{}, u32}, 3, last);
  EXPECT_EQ(last.position().offset, kLastOffset);
}

TEST_F(PortableRefusals, DTypesAndPlaces) {
  expect_refused(Bits{}, u64, "no bits in u64; use u32");
  expect_refused(Normal{}, i32, "no normal in i32");
  expect_refused(Bernoulli{}, f32, "no bernoulli in f32");
  expect_refused(Randint{}, u32, "no randint in u32");
  expect_refused(Dropout{}, f32, "dropout needs an input");
  const Tensor out = at(0, u32, 17);
  RNGCHECK_EXPECT_REFUSED(portable::fill(out, Bits{}, generator), "past 2^64 - 4");
  RNGCHECK_EXPECT_REFUSED(portable::fill(out, Bits{}, kStart), "past 2^64 - 4");
  RNGCHECK_EXPECT_REFUSED(portable::fill(out, Bits{}, Position{0, 0, 6}), "multiple of 4, not 6");
  RNGCHECK_EXPECT_REFUSED(portable::fill(at(0, u32), Bits{}, generator, {Backend::cuda}),
                          "cannot write");
  RNGCHECK_EXPECT_REFUSED(portable::fill(at(0, u32), Bits{}, generator, {.workers = -1}),
                          "workers");
  RNGCHECK_EXPECT_REFUSED(portable::words_used(Bits{}, u32, -1), "negative");
}

TEST_F(PortableRefusals, Operands) {
  const auto dropout = [&](const std::optional<Tensor>& mask, const Tensor& input) {
    portable::dropout(at(0, f32), mask, input, {}, generator);
  };
  RNGCHECK_EXPECT_REFUSED(dropout({}, at(8, f64)), "the input must be f32, not f64");
  RNGCHECK_EXPECT_REFUSED(dropout({}, at(8, f32, 5)), "has shape [5]");
  RNGCHECK_EXPECT_REFUSED(dropout({}, at(1, f32)), "the input overlaps the output");
  RNGCHECK_EXPECT_REFUSED(dropout(at(16, i8), at(8, f32)), "the mask must be u8");
  RNGCHECK_EXPECT_REFUSED(dropout(at(1, u8), at(8, f32)), "the mask overlaps the output");
  RNGCHECK_EXPECT_REFUSED(dropout(at(9, u8), at(8, f32)), "the mask overlaps the input");
  RNGCHECK_EXPECT_REFUSED(portable::dropout_backward(at(0, i32), at(16, u8), at(8, i32), {}),
                          "no dropout in i32");
  RNGCHECK_EXPECT_REFUSED(portable::bernoulli(at(0, u8), at(8, i32), generator), "p must be f16");
  for (const DType dtype : kFloatDTypes) {
    for (const double bad : {-value_of(dtype, 1), 1.5, double{NAN}}) {
      const Buffer p(Backend::cpu, dtype, {0, 0, bits_of(dtype, bad), 0});
      RNGCHECK_EXPECT_REFUSED(portable::bernoulli(at(0, u8), p.tensor(), generator),
                              "at element 2");
    }
  }
}

TEST_F(PortableRefusals, PartsOutsideTheirCall) {
  const auto by_name = find_profile("portable").make_generator({});
  const auto call = by_name->begin({"bits", u32, 20}, Backend::cpu);
  RNGCHECK_EXPECT_REFUSED(call->write(3, {at(0, u32)}, {}), "multiple of 16");
  RNGCHECK_EXPECT_REFUSED(call->write(16, {at(0, u32, 5)}, {}), "within the call's 20");
  EXPECT_EQ(by_name->offset(), 0U);
}

}  // namespace
}  // namespace rngcheck::testing
