// What the golden store cannot hold of the real PyTorch 2.11.0: its state bytes and strided
// outputs. Each hash is FNV-1a of bytes that it made.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>
#include "property_tests/library/pool_support.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {
namespace {

uint64_t fnv1a(std::span<const std::byte> bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes)
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001b3;
  return hash;
}

TEST(TorchCpu, SavesAndRestoresTheBytesOfGetRngState) {
  const std::vector<std::pair<Request, uint64_t>> steps = {
      {{"uniform", DType::f32, 0}, 0x1b4e06ff7f564851},
      {{"uniform", DType::f32, 624}, 0xbd1f26205ed8dac8},
      {{"uniform", DType::f32, 1}, 0x831b0cc5cf7215c2},
      {{"normal", DType::f32, 3}, 0xc2b86b38ce948a02},
      {{"normal", DType::f64, 37}, 0x5ff8f6aeaaf0ae13},
      {{"normal", DType::f32, 1}, 0xd5fe5e5036b1e1bb},
      {{"randint", DType::i64, 1000, {{"high", int64_t{1} << 40}}}, 0xeb58ecc07a33fd1c}};
  std::vector<std::byte> state = seeded_generator("torch-cpu", 0x123456789abcdef)->save();
  for (const auto& [request, hash] : steps) {
    const auto generator = seeded_generator("torch-cpu", 1);
    generator->restore(state);
    draw(*generator, request);
    state = generator->save();
    EXPECT_EQ(fnv1a(state), hash) << "after " << request.n << " of " << request.op;
  }
}

TEST(TorchCpu, FillsAStridedOutputInMemoryOrder) {
  const auto expect = [](const char* op, uint64_t output_hash, uint64_t state_hash) {
    std::vector<float> memory(64);
    const std::array<int64_t, 2> shape = {4, 5};
    const std::array<int64_t, 2> strides = {2, 11};
    const auto generator = seeded_generator("torch-cpu", 7);
    generator->draw({op, DType::f32, 20},
                    {.out = Tensor::strided(memory.data(), DType::f32, shape, strides)});
    EXPECT_EQ(fnv1a(std::as_bytes(std::span(memory))), output_hash) << op;
    EXPECT_EQ(fnv1a(generator->save()), state_hash) << op;
  };
  expect("uniform", 0x8f9534c249e467b3, 0x5276f9ac6a90b3c1);
  expect("normal", 0x8d351c6006a8cb51, 0xe0c2409fccc01599);
}

TEST(TorchCpu, UniformReachesHighAsOftenAsPyTorchs) {
  const Request request{"uniform", DType::f32, 1000, {{"low", 131072}, {"high", 131073}}};
  EXPECT_THAT(draw(*seeded_generator("torch-cpu", 4), request).values(),
              ::testing::Contains(131073).Times(6));
}

TEST(TorchCpu, RefusesDamagedStates) {
  const auto generator = seeded_generator("torch-cpu", 1);
  const std::vector<std::byte> sound = generator->save();
  const auto restore_with = [&](int first, int count, uint8_t value) {
    std::vector<std::byte> bytes = seeded_generator("torch-cpu", 2)->save();
    std::fill_n(bytes.begin() + first, count, std::byte{value});
    generator->restore(bytes);
  };
  RNGCHECK_EXPECT_REFUSED(restore_with(8, 1, 0), "left is 0");
  RNGCHECK_EXPECT_REFUSED(restore_with(8, 1, 200), "left is 200 and next is 0");
  RNGCHECK_EXPECT_REFUSED(restore_with(12, 1, 0), "never seeded");
  RNGCHECK_EXPECT_REFUSED(restore_with(17, 1, 3), "next is 768");
  RNGCHECK_EXPECT_REFUSED(restore_with(24, 624 * 8, 0), "all zero");
  RNGCHECK_EXPECT_REFUSED(generator->restore({sound.data(), 16}), "5056 bytes, not 16");
  EXPECT_TRUE(generator->save() == sound);
}

TEST(TorchCpu, RefusesRangesThatAreEmptyOrTooWide) {
  const auto generator = seeded_generator("torch-cpu", 1);
  RNGCHECK_EXPECT_REFUSED(draw(*generator, {"randint", DType::i64, 1, {{"high", 0}}}), "high");
  RNGCHECK_EXPECT_REFUSED(
      draw(*generator, {"randint", DType::i32, 1, {{"high", (int64_t{1} << 31) + 1}}}), "i32");
}

}  // namespace
}  // namespace rngcheck::testing
