// What the installed headers offer on a GPU.
#include <gtest/gtest.h>

#include <cstdlib>

#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/generator.hpp"
#include "rngcheck/portable.hpp"

namespace {

using namespace rngcheck;

class ReleasedProgramGpu : public ::testing::Test {
  void SetUp() override {
    if (const std::optional<std::string> why = cuda::why_unavailable()) {
      if (std::getenv("RNGCHECK_REQUIRE_GPU") != nullptr) GTEST_FAIL() << *why;
      GTEST_SKIP() << *why;
    }
  }
};

uint32_t word_in(const cuda::Handle& memory, void* stream) {
  uint32_t word = 0;
  cuda::copy(&word, memory.get(), sizeof(word), stream);
  cuda::synchronize(stream);
  return word;
}

TEST_F(ReleasedProgramGpu, Runtime) {
  cuda::require_device(0);
  EXPECT_THROW(cuda::require_device(cuda::device_count()), InvalidArgument);
  EXPECT_NE(cuda::device_name(0), "");
  EXPECT_GT(cuda::geometry(0).sm_count, 0);
  EXPECT_GT(cuda::free_memory(0), 0U);

  const cuda::Handle stream = cuda::make_stream(0);
  const cuda::Handle memory = cuda::allocate(4, 0);
  const double seconds = cuda::time_seconds(stream.get(), [&] {
    cuda::delay(stream.get(), std::chrono::milliseconds(1));
    cuda::fill_bytes(memory.get(), 0xAB, 4, stream.get());
  });
  cuda::synchronize_device(0);
  EXPECT_GT(seconds, 0);
  EXPECT_EQ(word_in(memory, stream.get()), 0xABABABABU);
}

TEST_F(ReleasedProgramGpu, CapturedCallsDrawFreshNumbers) {
  const cuda::Handle stream = cuda::make_stream(0);
  const cuda::Handle memory = cuda::allocate(4, 0);
  const Tensor out = Tensor::flat(memory.get(), DType::u32, 1, Device::cuda());
  DeviceGenerator generator(Device::cuda(), 1, 2);
  const auto draw = [&] { portable::fill(out, Bits{}, generator, {.stream = stream.get()}); };
  draw();
  cuda::synchronize(stream.get());
  const cuda::Handle graph = cuda::capture(stream.get(), [&] {
    EXPECT_TRUE(cuda::is_capturing(stream.get()));
    draw();
  });
  for (const uint64_t offset : {4, 8}) {
    uint32_t expected = 0;
    portable::fill(Tensor::flat(&expected, DType::u32, 1), Bits{}, Position{1, 2, offset});
    cuda::replay(graph, stream.get());
    EXPECT_EQ(word_in(memory, stream.get()), expected);
  }

  DeviceGenerator::State seen{.position = {}, .refused_words = 1};
  generator.reserve(5, stream.get(), [&](const DeviceGenerator::State* state) {
    cuda::copy(&seen, state, sizeof(seen), stream.get());
  });
  cuda::synchronize(stream.get());
  EXPECT_TRUE(seen.position == (Position{1, 2, 12}));
  EXPECT_EQ(seen.refused_words, 0U);
  EXPECT_EQ(generator.position().offset, 20U);
}

}  // namespace
