#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "impl/profiles/torch/iteration.hpp"
#include "property_tests/library/counter_profiles.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::ElementsAre;
constexpr Backend kReference = Backend::reference;

auto torch(uint64_t offset = 0, GpuGeometry gpu = kTinyGpu) {
  return generator_at("torch-cuda", gpu, 7, offset);
}

std::vector<uint64_t> dropout_mask(const Tensor& input) {
  const Buffer out(kReference, input.dtype, input.size());
  const Buffer mask(kReference, DType::u8, input.size());
  const auto shaped = [&](const Buffer& buffer) {
    return Tensor::dense(buffer.tensor().data, buffer.tensor().dtype, input.extents());
  };
  torch()->draw({"dropout", input.dtype, input.size()}, {shaped(out), input, shaped(mask)});
  return mask.bits();
}

std::vector<uint64_t> transposed(const std::vector<uint64_t>& bits, size_t rows) {
  std::vector<uint64_t> turned(bits.size());
  const size_t columns = bits.size() / rows;
  for (size_t i = 0; i < bits.size(); ++i) turned[i % columns * rows + i / columns] = bits[i];
  return turned;
}

TEST(TorchCuda, StateIsTheBytesOfGetRngState) {
  const auto generator = generator_at("torch-cuda", kH100, 0x0807060504030201, 0x100F0E0D0C0B0A0C);
  std::vector<std::byte> state;
  for (const int byte : {1, 2, 3, 4, 5, 6, 7, 8, 12, 10, 11, 12, 13, 14, 15, 16}) {
    state.push_back(static_cast<std::byte>(byte));
  }
  EXPECT_EQ(generator->save(), state);
  const auto other = torch();
  other->restore(state);
  RNGCHECK_EXPECT_REFUSED(other->restore(std::span(state).first(8)), "has 16 bytes, not 8");
  state[8] = std::byte{2};
  RNGCHECK_EXPECT_REFUSED(other->restore(state), "multiple of 4");
  EXPECT_EQ(other->save(), generator->save());
}

TEST(TorchCuda, ASplitCallReservesForTheWholeAndThenForEachPiece) {
  const auto advance = [](const char* op, DType dtype, int64_t n) {
    return torch(0, kH100)->advance({op, dtype, n});
  };
  constexpr int64_t kOne = 1;
  // An H100 makes 1081344 elements a step, or half as many in f64.
  EXPECT_EQ(advance("uniform", DType::f32, kOne << 29), 1988);
  EXPECT_EQ(advance("uniform", DType::f32, (kOne << 29) + 1), 1988 + 2 * 996);
  EXPECT_EQ(advance("uniform", DType::f32, (kOne << 30) + 1), 3972 + 1988 + 2 * 996);
  EXPECT_EQ(advance("normal", DType::f64, kOne << 28), 1988);
  EXPECT_EQ(advance("normal", DType::f64, kOne << 29), 3972 + 2 * 1988);
  EXPECT_EQ(advance("bernoulli", DType::u8, (kOne << 31) - 1), 7944);
  EXPECT_EQ(advance("bernoulli", DType::u8, kOne << 31), 7944 + 2 * 3972);
  EXPECT_EQ(advance("dropout", DType::f32, kOne << 31), 7944);
  EXPECT_EQ(advance("uniform", DType::f32, kOne << 59),
            4 * ((kOne << 59) / 1081344 + 1) + (kOne << 30) * 1988);
}

TEST(TorchCuda, EachPieceOfASplitCallIsACallOfItsOwn) {
  constexpr int64_t kHalf = (int64_t{1} << 28) + 3;
  const auto part = [](uint64_t offset, int64_t n, int64_t first, int64_t count) {
    return draw_part(*torch(offset, kH100), {"uniform", DType::f32, n}, first, count).bits();
  };
  std::vector<uint64_t> expected = part(1988, kHalf, kHalf - 19, 19);
  for (const uint64_t bits : part(1988 + 996, kHalf + 1, 0, 13)) expected.push_back(bits);
  EXPECT_EQ(part(0, 2 * kHalf + 1, kHalf - 19, 32), expected);
}

TEST(TorchCuda, AStridedTensorIsCutAlongTheAxisThatReachesFarthest) {
  // Once the two rows are apart, each is still too long.
  const std::vector<int64_t> shape = {5, 2};
  const std::vector<int64_t> strides = {int64_t{1} << 27, int64_t{1} << 30};
  const detail::TorchLaunches launches(Tensor::strided(nullptr, DType::f32, shape, strides),
                                       [](int64_t n) { return 100 * n; });
  std::vector<std::array<int64_t, 3>> seen;
  launches.for_each([](const auto&) { return true; },
                    [&](const auto& launch) {
                      seen.push_back({launch.position >> 27, launch.layout.size(),
                                      static_cast<int64_t>(launch.offset)});
                    });
  EXPECT_THAT(seen, ElementsAre(ElementsAre(0, 2, 1000), ElementsAre(2, 3, 1200),
                                ElementsAre(8, 2, 1500), ElementsAre(10, 3, 1700)));
  EXPECT_EQ(launches.advance(), 2000);
}

TEST(TorchCuda, APermutedOutputIsFilledInMemoryOrder) {
  const Request request{"uniform", DType::f32, 4000};
  const Buffer out(kReference, DType::f32, 4000);
  const auto generator = torch();
  generator->draw(request, {view_of(out, 0, {8, 10, 50}, {10, 1, 80})});
  EXPECT_EQ(out.bits(), draw(*torch(), request).bits());
  EXPECT_EQ(generator->offset(), 8);
}

TEST(TorchCuda, DropoutsVectorWidthFollowsTheInputsAddressAndStrides) {
  constexpr int64_t kN = 6400;
  const Buffer halves(kReference, DType::f16, 2 * kN);
  const Buffer floats(kReference, DType::f32, kN);
  const Buffer doubles(kReference, DType::f64, kN);
  const auto width_1 = draw(*torch(), {"bernoulli", DType::u8, kN}).bits();
  EXPECT_EQ(dropout_mask(view_of(halves, 4, {kN}, {1})), dropout_mask(floats.tensor()));
  EXPECT_EQ(dropout_mask(view_of(halves, 2, {kN}, {1})), dropout_mask(doubles.tensor()));
  EXPECT_EQ(dropout_mask(view_of(halves, 1, {kN}, {1})), width_1);
  EXPECT_EQ(dropout_mask(view_of(halves, 0, {kN}, {2})), width_1);
  EXPECT_EQ(dropout_mask(view_of(halves, 0, {kN}, {0})), width_1);
  EXPECT_EQ(dropout_mask(view_of(halves, 1, {64, 100}, {1, 64})), width_1);
  EXPECT_EQ(dropout_mask(view_of(floats, 0, {64, 100}, {1, 64})),
            transposed(dropout_mask(floats.tensor()), 100));
}

TEST(TorchCuda, HalfDropoutRereadsTheLastCallsWords) {
  const auto generator = torch();
  const auto first = draw(*generator, {"dropout", DType::f16, 1024}).bits();
  const auto second = draw(*generator, {"dropout", DType::f16, 1024}).bits();
  for (size_t i = 0; i < first.size(); ++i) {
    if (i % 8 < 4) {
      ASSERT_EQ(second[i], first[i + 4]) << i;
    }
  }
}

TEST(TorchCuda, DropoutMultipliesWhatItDropsByZero) {
  const Buffer input = buffer_of(DType::f32, {-3, INFINITY, 5});
  const auto generator = torch();
  const auto dropped = [&](double p) {
    const Request request{"dropout", DType::f32, 3, {{"p", p}}};
    return draw_part(*generator, request, 0, 3, kReference, &input).bits();
  };
  EXPECT_THAT(dropped(1), ElementsAre(0, 0, 0));
  EXPECT_EQ(generator->offset(), 0);
  EXPECT_THAT(dropped(1 - 1e-12), ElementsAre(0x80000000, 0x7fffffff, 0));

  const Buffer mask = buffer_of(DType::u8, {0, 1, 1});
  const Buffer gradient(kReference, DType::f32, 3);
  generator->backward({"dropout", DType::f32, 3, {{"p", 0.75}}},
                      {gradient.tensor(), input.tensor(), mask.tensor()});
  EXPECT_EQ(gradient.bits(), buffer_of(DType::f32, {-0.0, INFINITY, 20}).bits());
}

TEST(TorchCuda, RandintTakesTwoWordsFromARangeOf2To28) {
  const auto advance = [](int64_t low, int64_t high) {
    return torch()->advance({"randint", DType::i64, 3072, {{"low", low}, {"high", high}}});
  };
  EXPECT_EQ(advance(0, (1 << 28) - 1), 4);
  EXPECT_EQ(advance(-1, (1 << 28) - 1), 8);
  EXPECT_EQ(advance(INT64_MIN, INT64_MAX), 8);
}

}  // namespace
}  // namespace rngcheck::testing
