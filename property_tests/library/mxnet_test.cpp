#include "impl/profiles/mxnet/mxnet.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "property_tests/library/pool_support.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

// The expected values are those of the real MXNet 1.9.1. None is the nearest f32.
TEST(Mxnet, ReadsParametersAsItsOwnParserDoes) {
  EXPECT_EQ(detail::mxnet_parameter(1.453, "low"), 1.4530001F);
  EXPECT_EQ(detail::mxnet_parameter(-1.626, "low"), -1.6259999F);
  EXPECT_EQ(detail::mxnet_parameter(3e38, "low"), 3.0000002e38F);
  RNGCHECK_EXPECT_REFUSED(detail::mxnet_parameter(1e-38, "low"), "low = 1e-38");
  RNGCHECK_EXPECT_REFUSED(detail::mxnet_parameter(2.5e-39, "std"), "std = 2.5e-39");
}

TEST(Mxnet, CpuBitsAreRunsOfStandardEngines) {
  // 65 elements are split as 33 and 32, and the second call carries on from there.
  const auto generator = seeded_generator("mxnet-cpu", 5);
  std::array engines = {std::mt19937(127 * 5), std::mt19937(127 * 5 + 1)};
  for (int call = 0; call < 2; ++call) {
    const std::vector<uint64_t> bits = draw(*generator, {"bits", DType::u32, 65}).bits();
    for (int i = 0; i < 65; ++i) ASSERT_EQ(bits[i], engines[i / 33]()) << call << ", " << i;
  }
}

TEST(Mxnet, NeighbouringCpuSeedsShareStreams) {
  const Request request{"uniform", DType::f32, 65536};
  const std::vector<uint64_t> first = draw(*seeded_generator("mxnet-cpu", 9), request).bits();
  const std::vector<uint64_t> second = draw(*seeded_generator("mxnet-cpu", 10), request).bits();
  EXPECT_TRUE(std::equal(first.begin() + 127 * 64, first.end(), second.begin()));
}

// From "Dive into Deep Learning": the first label of its linear regression example.
TEST(Mxnet, CpuNormalsContinueAcrossCallsWithOtherParameters) {
  const auto generator = seeded_generator("mxnet-cpu", 0);
  const std::vector<double> x = draw(*generator, {"normal", DType::f32, 2000}).values();
  const double noise = draw(*generator, {"normal", DType::f32, 1000, {{"std", 0.01}}}).values()[0];
  EXPECT_NEAR(2 * x[0] - 3.4 * x[1] + 4.2 + noise, 6.000587, 1e-6);
}

// From the documentation of mx.random.seed.
TEST(Mxnet, AnotherDeviceIsAnotherSeed) {
  constexpr uint64_t kInverseOf127 = 4024418175;
  const auto generator = seeded_generator("mxnet-cuda", 128 + kInverseOf127);
  EXPECT_THAT(draw(*generator, {"normal", DType::f32, 2}).values(),
              Pointwise(DoubleNear(1e-6), {0.24336822, -1.664805}));
}

// Each run is odd and longer than 2^33, so later calls start past 32 bits and inside a pair.
TEST(Mxnet, GpuWritesPartsOfHugeCalls) {
  RNGCHECK_NEEDS_GPU();
  constexpr int64_t kStep = (int64_t{1} << 33) + 1;
  constexpr int64_t kCount = 3008;
  const auto generator = seeded_generator("mxnet-cuda", 77);
  const auto model = seeded_generator("mxnet-cuda", 77);
  for (const OpInfo& op : generator->profile().ops) {
    const Request request{op.name, op.dtype, kStep * detail::kMxnetGpuStates};
    for (int round = 0; round < 9; ++round) {
      const auto call = generator->begin(request, Backend::cuda);
      const auto model_call = model->begin(request, Backend::reference);
      for (const int64_t first : {int64_t{0}, 3 * kStep / 16 * 16 - 1600, request.n - kCount}) {
        const Buffer got(Backend::cuda, op.dtype, kCount);
        const Buffer wanted(Backend::reference, op.dtype, kCount);
        call->write(first, {.out = got.tensor()}, {.backend = Backend::cuda, .workers = round % 3});
        model_call->write(first, {.out = wanted.tensor()}, {.backend = Backend::reference});
        ASSERT_TRUE(values_agree(request, got, wanted)) << "round " << round << ", from " << first;
      }
      call->finish();
      model_call->finish();
    }
  }
}

TEST(Mxnet, RefusesDamagedPools) {
  const auto expect = [](const char* profile, int index, uint8_t value, const char* words) {
    const auto generator = seeded_generator(profile, 1);
    const std::vector<std::byte> sound = generator->save();
    std::vector<std::byte> bytes = seeded_generator(profile, 2)->save();
    const size_t header_and_key = 8 + std::string_view(profile).size() + 4;
    bytes.at(header_and_key + index) = std::byte{value};
    RNGCHECK_EXPECT_REFUSED(generator->restore(bytes), words);
    EXPECT_TRUE(generator->save() == sound) << words;
  };
  expect("mxnet-cpu", 1, 5, "1280 engines");
  expect("mxnet-cpu", 0, 1, "pass all of");
  expect("mxnet-cuda", 0, 4, "pool 4 of 4");
  expect("mxnet-cuda", 1, 1, "from 0 to 32769");
  expect("mxnet-cuda", 2, 0, "from 0 to 0");
  expect("mxnet-cuda", 13, 0, "holds a normal");
}

TEST(Mxnet, RefusesAStdOfZero) {
  RNGCHECK_EXPECT_REFUSED(
      draw(*seeded_generator("mxnet-cpu", 1), {"normal", DType::f32, 1, {{"std", 0.0}}}),
      "above 0");
}

}  // namespace
}  // namespace rngcheck::testing
