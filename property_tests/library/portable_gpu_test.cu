#include <curand_kernel.h>
#include <cstddef>
#include <cstdint>

#include "impl/shared/portable_transforms.hpp"
#include "property_tests/library/portable_cases.hpp"

namespace rngcheck::testing {
namespace {

constexpr Device kGpu = Device::cuda();

__global__ void draw_with_curand(Position start, uint32_t* words, int count) {
  curandStatePhilox4_32_10_t state;
  curand_init(start.seed, start.subsequence, start.offset, &state);
  for (int i = 0; i < count; ++i) words[i] = curand(&state);
}

TEST(PortableGpu, WordsAreThoseOfCurand) {
  RNGCHECK_NEEDS_GPU();
  constexpr int kCount = 203;
  for (const Position start :
       {Position{}, Position{42, 1, 4}, Position{~0ULL, 1ULL << 32, (1ULL << 34) - 40},
        Position{0x123456789abcdef, ~0ULL, kLastOffset - 204}}) {
    const Buffer theirs(Backend::cuda, DType::u32, kCount);
    draw_with_curand<<<1, 1>>>(start, static_cast<uint32_t*>(theirs.tensor().data), kCount);
    EXPECT_TRUE(
        same_bits(filled(Backend::cuda, {Bits{}, DType::u32}, kCount, start), theirs.bits()))
        << "seed " << start.seed;
  }
}

/// Counts the roots that are right, of every f32 from 2^-24 up to 2^8.
__global__ void count_right_roots(uint32_t* right) {
  uint32_t count = 0;
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < 1U << 28;
       i += gridDim.x * blockDim.x) {
    const float x = __uint_as_float(__float_as_uint(0x1p-24F) + i);
    count += detail::moderate_sqrt(x) == __fsqrt_rn(x);
  }
  atomicAdd(right, count);
}

TEST(PortableGpu, TheShortSquareRootIsCorrectlyRounded) {
  RNGCHECK_NEEDS_GPU();
  const Buffer right(Backend::cuda, DType::u32, 1);
  count_right_roots<<<512, 256>>>(static_cast<uint32_t*>(right.tensor().data));
  EXPECT_EQ(right.bits()[0], 1U << 28);
}

TEST(PortableGpu, ReplaysDrawWhatEagerCallsWould) {
  RNGCHECK_NEEDS_GPU();
  constexpr int64_t kSize = 1001;
  const cuda::Handle stream = cuda::make_stream(0);
  const Buffer out(Backend::cuda, DType::f32, kSize);
  const Buffer expected(Backend::reference, DType::f32, kSize);
  const auto step = [](const Buffer& buffer, portable::Source source, const Execution& execution) {
    portable::fill(buffer.tensor(), Normal{}, source, execution);
    portable::dropout(buffer.tensor(), {}, buffer.tensor(), {0.3}, source, execution);
  };
  const auto capture = [&](portable::Source source) {
    return cuda::capture(stream.get(), [&] { step(out, source, {.stream = stream.get()}); });
  };

  DeviceGenerator generator(kGpu, 5, 6);
  Generator eager(Device::cpu(), 5, 6);
  const cuda::Handle graph = capture(generator);
  for (int replay = 0; replay < 4; ++replay) {
    if (replay == 2) {
      eager.set_position({7, 8, 1ULL << 40});
      generator.restore(eager.save());
    }
    cuda::replay(graph, stream.get());
    step(expected, eager, {Backend::reference});
    EXPECT_TRUE(same_bits(out.bits(), expected.bits())) << "replay " << replay;
    EXPECT_EQ(generator.position(), eager.position());
  }

  const cuda::Handle fixed = capture(Position{9});
  cuda::replay(fixed, stream.get());
  step(expected, Position{9}, {Backend::reference});
  EXPECT_TRUE(same_bits(out.bits(), expected.bits())) << "a fixed position";

  Generator on_host(kGpu);
  RNGCHECK_EXPECT_REFUSED(capture(on_host), "use a DeviceGenerator");
  EXPECT_EQ(on_host.position(), Position{});
}

TEST(PortableGpu, ADeviceGeneratorRefusesLateButChangesNothing) {
  RNGCHECK_NEEDS_GPU();
  const LawCase bits{Bits{}, DType::u32};
  const Position start{1, 0, kLastOffset - 8};
  DeviceGenerator generator(kGpu);
  generator.set_position(start);
  EXPECT_THAT(filled(Backend::cuda, bits, 9, generator), ::testing::Each(0U));
  RNGCHECK_EXPECT_REFUSED(generator.position(), "an earlier call of 12 words");
  EXPECT_EQ(generator.position(), start);
  EXPECT_EQ(filled(Backend::cuda, bits, 8, generator), filled(Backend::reference, bits, 8, start));
  EXPECT_EQ(generator.position().offset, kLastOffset);
}

TEST(PortableGpu, TheProfileKeepsItsStreamAfterMovingToTheDevice) {
  RNGCHECK_NEEDS_GPU();
  const Request request{"exponential", DType::f64, 33};
  const auto moved = find_profile("portable").make_generator({});
  const auto still = find_profile("portable").make_generator({});
  for (const Backend backend : {Backend::cpu, Backend::cuda, Backend::cpu, Backend::cuda}) {
    EXPECT_EQ(draw(*moved, request, backend).bits(), draw(*still, request).bits());
    ASSERT_TRUE(moved->move_to_device(kGpu));
    EXPECT_EQ(moved->save(), still->save());
  }
}

/// Only a long call has tiles of several steps. This one ends, and its counter carries, inside one.
TEST(PortableGpu, LongTilesAgreeWithTheCpu) {
  RNGCHECK_NEEDS_GPU();
  constexpr int64_t kSize = (int64_t{1} << 24) + 5003;
  const Position start{3, 4, (1ULL << 34) - 1'000'004};
  const auto draws = [&](Backend backend, const LawCase& test, int shift) {
    const Buffer buffer(backend, test.dtype, kSize + 2);
    const Tensor out = slice(buffer.tensor(), shift, kSize);
    portable::fill(out, test.law, start);
    if (is_float(test.dtype)) portable::dropout(out, {}, out, {0.1}, start);
    return buffer.bits();
  };
  for (const LawCase& test : {LawCase{Normal{}, DType::f32}, LawCase{Uniform{}, DType::bf16},
                              LawCase{Uniform{}, DType::f32}, LawCase{Bernoulli{}, DType::u8}}) {
    for (const int shift : {0, 1}) {
      EXPECT_TRUE(same_bits(draws(Backend::cuda, test, shift), draws(Backend::cpu, test, shift)))
          << to_text(test.dtype) << ", shifted by " << shift;
    }
  }
}

TEST(PortableGpu, EveryMisalignmentAgreesWithTheCpu) {
  RNGCHECK_NEEDS_GPU();
  for (const LawCase& test : {LawCase{Bernoulli{}, DType::u8}, LawCase{Uniform{}, DType::f16},
                              LawCase{Uniform{}, DType::f32}, LawCase{Normal{}, DType::f32},
                              LawCase{Uniform{}, DType::f64}}) {
    const int pack = 16 / size_of(test.dtype);
    for (int shift = 1; shift < pack; ++shift) {
      // Whole steps, so that a pack's end is the call's end.
      const int64_t size = int64_t{3} * 256 * pack;
      const auto draws = [&](Backend backend) {
        const Buffer buffer(backend, test.dtype, size + 2 * pack);
        portable::fill(slice(buffer.tensor(), shift, size), test.law, Position{5});
        return buffer.bits();
      };
      EXPECT_TRUE(same_bits(draws(Backend::cuda), draws(Backend::cpu)))
          << to_text(test.dtype) << ", shifted by " << shift;
    }
  }
}

TEST(PortableGpu, OneCallFillsPast2To32Elements) {
  RNGCHECK_NEEDS_GPU();
  constexpr int64_t kWindow = 4096;
  constexpr int64_t kSize = (int64_t{1} << 32) + kWindow + 5;
  if (cuda::free_memory(0) < kSize + (1U << 30)) GTEST_SKIP() << "needs 5 GiB of device memory";
  const cuda::Handle memory = cuda::allocate(kSize + 1, 0);
  const LawCase coin{Bernoulli{}, DType::u8};
  // Aligned, and then not: the two take different paths.
  for (const uint64_t shift : {0, 1}) {
    auto* const data = static_cast<std::byte*>(memory.get()) + shift;
    portable::fill(Tensor::flat(data, DType::u8, kSize, kGpu), coin.law, Position{shift});
    for (const uint64_t first : {0LL, (1LL << 31) - kWindow, (1LL << 32) - kWindow}) {
      const Buffer window(Backend::cuda, DType::u8, 2 * kWindow + 5);
      const int64_t count = window.tensor().size();
      cuda::copy(window.tensor().data, data + first, count, nullptr);
      EXPECT_TRUE(same_bits(window.bits(),
                            filled(Backend::reference, coin, count, Position{shift, 0, first})))
          << "from element " << first << ", shifted by " << shift;
    }
  }
}

}  // namespace
}  // namespace rngcheck::testing
