// What the golden store cannot hold of Paddle on a CPU: calls with inputs of their own.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "property_tests/library/pool_support.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using Texts = std::vector<std::string>;

struct DropoutRun {
  Texts output;
  Texts gradient;
  std::vector<uint64_t> mask;
  bool used_generator = false;
};

Texts texts_of(const Buffer& buffer) {
  Texts texts;
  for (const uint64_t bits : buffer.bits()) {
    const bool is_nan = std::isnan(value_of(DType::f32, bits));
    texts.push_back(is_nan ? "nan" : element_text(DType::f32, bits));
  }
  return texts;
}

/// Forward on `input` after `paddle.seed(2023)`, then backward with `input` as the gradient.
DropoutRun run_dropout(std::vector<float> input, const Params& params) {
  const Request request{"dropout", DType::f32, std::ssize(input), params};
  const Tensor x = Tensor::flat(input.data(), DType::f32, request.n);
  const Buffer output(Backend::reference, DType::f32, request.n);
  const Buffer gradient(Backend::reference, DType::f32, request.n);
  const Buffer mask(Backend::reference, DType::u8, request.n, 9);
  const auto generator = seeded_generator("paddle-cpu", 2023);
  const std::vector<std::byte> before = generator->save();
  generator->draw(request, {output.tensor(), x, mask.tensor()});
  generator->backward(request, {gradient.tensor(), x, mask.tensor()});
  return {texts_of(output), texts_of(gradient), mask.bits(), generator->save() != before};
}

TEST(PaddleCpu, GivesTheValuesOfItsDocumentation) {
  const DropoutRun dropout = run_dropout({1, 2, 3, 4, 5, 6}, {{"p", 0.5}});
  EXPECT_THAT(dropout.output, ::testing::ElementsAre("2", "4", "0", "8", "0", "0"));
  EXPECT_THAT(dropout.mask, ::testing::ElementsAre(1, 1, 0, 1, 0, 0));

  const auto generator = seeded_generator("paddle-cpu", 100);
  std::vector<double> trials;
  for (const double p : draw(*generator, {"uniform", DType::f32, 6}).values()) {
    trials.push_back(draw(*generator, {"bernoulli", DType::f32, 1, {{"p", p}}}).values()[0]);
  }
  EXPECT_THAT(trials, ::testing::ElementsAre(1, 0, 1, 0, 1, 0));
}

// The expected values are those of the real Paddle 3.3.1.
TEST(PaddleCpu, DropoutAndItsGradientInEveryMode) {
  const auto expect = [](const Params& params, const std::string& output,
                         const std::string& gradient, bool used_generator) {
    const DropoutRun run = run_dropout({1.1F, -2.3F, -3.7F, 4.9F, HUGE_VALF, 6.1F}, params);
    EXPECT_EQ(join(run.output, " "), output);
    EXPECT_EQ(join(run.gradient, " "), gradient);
    EXPECT_EQ(run.used_generator, used_generator) << output;
  };
  const Param downscale = "downscale_in_infer";
  expect({{"p", 0.3}}, "1.5714287 -3.2857144 0 7.0000005 inf 8.714286",
         "1.5714287 -3.2857144 -0 7.0000005 inf 8.714286", true);
  expect({{"p", 0.3}, {"mode", downscale}}, "1.1 -2.3 0 4.9 inf 6.1", "1.1 -2.3 -0 4.9 inf 6.1",
         true);
  const std::string unchanged = "1.1 -2.3 -3.7 4.9 inf 6.1";
  expect({{"p", 0.3}, {"is_test", 1}}, unchanged, unchanged, false);
  const std::string shrunk = "0.77 -1.6099999 -2.59 3.43 inf 4.27";
  expect({{"p", 0.3}, {"is_test", 1}, {"mode", downscale}}, shrunk, shrunk, false);
  expect({{"p", 1.0}}, "0 0 0 0 0 0", "0 -0 -0 0 nan 0", false);
  expect({{"p", 1.0}, {"mode", downscale}}, "0 0 0 0 0 0", "0 -0 -0 0 nan 0", false);
}

TEST(PaddleCpu, OnlyAFixedSeedOtherThanZeroSparesTheGenerator) {
  EXPECT_FALSE(run_dropout({1}, {{"fix_seed", 1}, {"seed", 5}}).used_generator);
  EXPECT_TRUE(run_dropout({1}, {{"fix_seed", 1}, {"seed", 0}}).used_generator);
  EXPECT_TRUE(run_dropout({1}, {{"fix_seed", 0}, {"seed", 5}}).used_generator);
}

TEST(PaddleCpu, RefusesBadParametersAndStates) {
  const auto generator = seeded_generator("paddle-cpu", 1);
  const std::vector<std::byte> sound = generator->save();
  const auto run = [&](const char* op, const Params& params) {
    draw(*generator, {op, DType::f32, 4, params});
  };
  RNGCHECK_EXPECT_REFUSED(run("bernoulli", {{"p", 1.5}}), "not 1.5");
  RNGCHECK_EXPECT_REFUSED(run("dropout", {{"p", -0.1}}), "not -0.1");
  RNGCHECK_EXPECT_REFUSED(run("dropout", {{"mode", "upscale"}}), "upscale_in_train");
  RNGCHECK_EXPECT_REFUSED(run("dropout", {{"is_test", 2}}), "0 or 1");
  RNGCHECK_EXPECT_REFUSED(run("uniform", {{"seed", int64_t{1} << 31}}), "2147483648");
  RNGCHECK_EXPECT_REFUSED(run("truncated-normal", {{"std", 0.0}}), "above 0");
  RNGCHECK_EXPECT_REFUSED(run("truncated-normal", {{"low", 2.0}}), "high must be above low");
  RNGCHECK_EXPECT_REFUSED(generator->restore(seeded_generator("mxnet-cpu", 1)->save()),
                          "another generator's");

  constexpr int kWordBytes = 312 * 8;
  std::vector<std::byte> damaged = sound;
  damaged.end()[-kWordBytes - 1] = std::byte{2};
  RNGCHECK_EXPECT_REFUSED(generator->restore(damaged), "word 568 of 312");
  damaged = sound;
  std::fill(damaged.end() - kWordBytes, damaged.end(), std::byte{0});
  RNGCHECK_EXPECT_REFUSED(generator->restore(damaged), "all zero");
  EXPECT_TRUE(generator->save() == sound);
}

}  // namespace
}  // namespace rngcheck::testing
