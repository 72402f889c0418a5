// The published values here are those of Paddle's own TestRandomValue tests, on a V100. Those that
// the golden format can hold are in golden/published-paddle-cuda.golden.
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "impl/reference/minstd.hpp"
#include "property_tests/library/counter_profiles.hpp"
#include "rngcheck/paddle.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Values = std::vector<double>;
using Sums = std::array<int64_t, 3>;

constexpr int64_t kPublishedSize = int64_t{32} * 1024 * 1024;

auto paddle(uint64_t seed, uint64_t offset = 0) {
  return generator_at("paddle-cuda", kV100, seed, offset);
}

/// A part of dropout of the uniform tensor that the call before it drew.
Values dropout_of_uniform(DType dtype, double p, uint64_t offset, int64_t first, int64_t count,
                          Backend backend = Backend::reference) {
  const auto generator = paddle(100, offset);
  const Buffer x = draw_part(*generator, {"uniform", dtype, kPublishedSize}, first, count, backend);
  const Request dropout{"dropout", dtype, kPublishedSize, {{"p", p}}};
  return draw_part(*generator, dropout, first, count, backend, &x).values();
}

/// Each coordinate of shape [32, 1024, 1024], added up over the elements that are not 0.
Sums coordinate_sums(const std::function<Values(int64_t first, int64_t count)>& part) {
  constexpr int64_t kPlane = int64_t{1024} * 1024;
  Sums sums{};
  for (int64_t plane = 0; plane < 32; ++plane) {
    const Values values = part(plane * kPlane, kPlane);
    for (int64_t i = 0; i < kPlane; ++i) {
      if (values[i] != 0) sums = {sums[0] + plane, sums[1] + i / 1024, sums[2] + i % 1024};
    }
  }
  return sums;
}

/// Elements of NumPy's `rand` after `seed(100)`.
Values numpy_rand(int64_t first, int64_t count) {
  std::mt19937 engine(100);
  engine.discard(2 * first);
  Values values(count);
  for (double& value : values) {
    const auto high = static_cast<double>(engine() >> 5);
    value = (high * 0x1p26 + static_cast<double>(engine() >> 6)) * 0x1p-53;
  }
  return values;
}

/// Paddle's test gives each element a probability of its own.
Values bernoulli_of_numpy_rand(DType dtype, uint64_t offset, int64_t first, int64_t count) {
  Values values;
  for (const double p : numpy_rand(first, count)) {
    const Request request{"bernoulli", dtype, kPublishedSize, {{"p", p}}};
    values.push_back(draw_part(*paddle(100, offset), request, first++, 1).values()[0]);
  }
  return values;
}

TEST(PaddleCuda, BernoulliGivesThePublishedValues) {
  EXPECT_THAT(bernoulli_of_numpy_rand(DType::f64, 0, 17289716, 10),
              ElementsAre(0, 0, 0, 0, 0, 0, 0, 1, 1, 1));
  EXPECT_EQ(paddle(100)->advance({"bernoulli", DType::f64, kPublishedSize}), 12);
  EXPECT_THAT(bernoulli_of_numpy_rand(DType::f32, 12, 17289716, 10),
              ElementsAre(0, 0, 1, 1, 1, 1, 0, 1, 1, 1));
  // Here the uniform equals p, and the published sums need a 1.
  EXPECT_THAT(bernoulli_of_numpy_rand(DType::f32, 12, 11637843, 1), ElementsAre(1));
}

TEST(PaddleCuda, DropoutGivesThePublishedValues) {
  EXPECT_EQ(dropout_of_uniform(DType::f32, 0.25, 0, 10588660, 10),
            buffer_of(DType::f32, {0.6914956, 0.5294584, 0.19032137, 0.6996228, 0.3338527,
                                   0.8442094, 0.96965003, 1.1726775, 0, 0.28037727})
                .values());
  EXPECT_THAT(dropout_of_uniform(DType::f64, 0.5, 416, 21074420, 10),
              Pointwise(DoubleNear(5e-9), Values{1.28587354, 0.15563703, 0, 0.28799703, 0, 0, 0,
                                                 0.54964, 0.51355682, 0.33818988}));
  // Here the uniform equals 1 - p, and the published sums need a 0.
  EXPECT_THAT(dropout_of_uniform(DType::f32, 0.25, 0, 2206066, 1), ElementsAre(0));
}

TEST(PaddleCudaGpu, DropoutGivesThePublishedSums) {
  RNGCHECK_NEEDS_GPU();
  EXPECT_THAT(coordinate_sums([](int64_t first, int64_t count) {
                return dropout_of_uniform(DType::f32, 0.25, 0, first, count, Backend::cuda);
              }),
              ElementsAre(390094540, 12871475125, 12872777397));
  EXPECT_THAT(coordinate_sums([](int64_t first, int64_t count) {
                return dropout_of_uniform(DType::f64, 0.5, 416, first, count, Backend::cuda);
              }),
              ElementsAre(260065137, 8582636095, 8582219962));
  EXPECT_THAT(coordinate_sums([](int64_t first, int64_t count) {
                const Request request{"dropout", DType::f16, kPublishedSize, {{"p", 0.75}}};
                return draw_part(*paddle(100, 832), request, first, count, Backend::cuda).values();
              }),
              ElementsAre(130086900, 4291190105, 4292243807));
}

TEST(PaddleCuda, DropoutModes) {
  const Buffer input = buffer_of(DType::f32, Values(64, -2));
  const auto run = [&](Params params, uint64_t offset_after, uint64_t seed = 5, uint64_t at = 0) {
    params["p"] = 0.75;
    const auto generator = paddle(seed, at);
    const Request request{"dropout", DType::f32, 64, params};
    const Buffer out = draw_part(*generator, request, 0, 64, Backend::reference, &input);
    EXPECT_EQ(generator->offset(), offset_after);
    return out.values();
  };
  const Params::value_type downscale{"mode", "downscale_in_infer"};
  const Params::value_type is_test{"is_test", 1};
  Values unscaled = run({}, 4);
  for (double& value : unscaled) value /= 4;
  EXPECT_EQ(run({downscale}, 4), unscaled);
  EXPECT_EQ(run({is_test}, 0), Values(64, -2));
  EXPECT_EQ(run({is_test, downscale}, 0), Values(64, -0.5));
  // A fixed seed is widened with its sign, and reads at the increment.
  EXPECT_EQ(run({{"fix_seed", 1}, {"seed", -3}}, 0), run({}, 8, UINT64_MAX - 2, 4));
}

TEST(PaddleCuda, TruncatedNormalLeavesLaterOpsBetweenTwoBlocks) {
  const auto generator = paddle(33);
  EXPECT_THAT(draw(*generator, {"truncated-normal", DType::f32, 4}).values(),
              Pointwise(DoubleNear(1e-6), Values{-1.987055, 0.8138846, 0.95004356, -0.18486404}));
  ASSERT_EQ(generator->offset(), 1);
  const Request four_a_thread{"uniform", DType::f32, int64_t{8} * 163840};
  for (const int64_t lane : {0, 3}) {
    EXPECT_EQ(draw_part(*paddle(33, 1), four_a_thread, lane * 163840, 16).bits(),
              draw_part(*paddle(33, 0), four_a_thread, (lane + 1) * 163840, 16).bits());
  }
}

TEST(PaddleCuda, TruncatedNormalStartsAtSizeTimesOffsetIn32Bits) {
  const auto normals = [](uint64_t offset, int64_t n, int64_t first) {
    return draw_part(*paddle(33, offset), {"truncated-normal", DType::f32, n}, first, 16).bits();
  };
  EXPECT_EQ(normals(3, 16, 0), normals(0, 64, 48));
  EXPECT_EQ(normals(uint64_t{1} << 28, 16, 0), normals(0, 16, 0));
}

TEST(PaddleCuda, AnOpSeedUsesMinstdAndLeavesTheGenerator) {
  // The C++ standard gives the 10000th output of minstd_rand.
  EXPECT_EQ(reference::minstd(1, 9999), 399268537);
  const auto generator = paddle(33, 8);
  const auto last = [&](const char* op) {
    return draw(*generator, {op, DType::f64, 10000, {{"seed", 1}}}).values().back();
  };
  const double unit = 399268536.0 / 2147483646;
  EXPECT_EQ(last("uniform"), unit);
  EXPECT_NEAR(std::erfc(-last("normal") / std::sqrt(2)) / 2, 399268536.5 / 2147483645, 1e-15);
  EXPECT_EQ(generator->offset(), 8);
}

TEST(PaddleCuda, DevicesAreSeededSavedAndRestoredTogether) {
  PaddleCudaGenerators generators(std::array{kV100, kH100});
  const Request request{"uniform", DType::f32, 8};
  generators.seed(9);
  EXPECT_EQ(draw(generators.on(0), request).bits(), draw(*paddle(9), request).bits());
  auto states = generators.save();
  EXPECT_EQ(draw(generators.on(1), request).bits(), draw(*paddle(9), request).bits());
  generators.seed(10);
  generators.restore(states);
  EXPECT_EQ(generators.on(0).save(), paddle(9, 4)->save());
  EXPECT_EQ(generators.on(1).save(), paddle(9, 0)->save());

  generators.seed(11);
  const auto before = generators.save();
  RNGCHECK_EXPECT_REFUSED(generators.restore(std::span(states).first(1)), "each of 2 devices");
  states[1].pop_back();
  RNGCHECK_EXPECT_REFUSED(generators.restore(states), "bytes");
  EXPECT_EQ(generators.save(), before);
  RNGCHECK_EXPECT_REFUSED(generators.on(2), "device 2");
  EXPECT_EQ(PaddleCudaGenerators::of_this_machine().device_count(), cuda::device_count());
}

}  // namespace
}  // namespace rngcheck::testing
