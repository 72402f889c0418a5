// States that the release saved restore, and go on as they did there.
#include <gtest/gtest.h>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "property_tests/release/fixtures.hpp"
#include "property_tests/support/buffers.hpp"
#include "rngcheck/generator.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

constexpr uint64_t kSeed = 0x0123456789ABCDEF;

std::vector<std::byte> saved_state(const std::string& name) {
  const std::string text = contents_of(fixture(cat("states/", name, ".state")));
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

/// In the form of a row of continuations.txt.
Words drawn_row(ProfileGenerator& generator, const Request& request) {
  const Buffer out = draw(generator, request);
  const std::string_view bytes(static_cast<const char*>(out.tensor().data),
                               request.n * size_of(request.dtype));
  const Profile& profile = generator.profile();
  return {profile.name,
          request.op,
          to_text(request.dtype),
          to_text(request.n),
          profile.offset_multiple == 0 ? "-" : to_text(generator.offset()),
          sha256_of(bytes).substr(0, 16)};
}

class ReleasedState : public ::testing::TestWithParam<const char*> {};

TEST_P(ReleasedState, GoesOnAsItDid) {
  const auto generator = find_profile(GetParam()).make_generator({GpuGeometry{2, 256}});
  generator->restore(saved_state(GetParam()));
  int draws = 0;
  for (const Words& row : rows_of("states/continuations.txt")) {
    if (row[0] != GetParam()) continue;
    EXPECT_EQ(drawn_row(*generator, {row[1], parse_dtype(row[2]), parse_integer(row[3], "N")}),
              row);
    ++draws;
  }
  EXPECT_GE(draws, 2);
}

INSTANTIATE_TEST_SUITE_P(Every, ReleasedState,
                         ::testing::Values("portable", "torch-cuda", "torch-cpu", "paddle-cuda",
                                           "paddle-cpu", "mxnet-cuda", "mxnet-cpu", "curand-philox",
                                           "curand-xorwow", "curand-mtgp32", "triton", "jax"),
                         [](const auto& profile) { return join(split(profile.param, '-'), "_"); });

uint64_t next_word(Generator& generator) {
  const Buffer out(Backend::reference, DType::u32, 1);
  portable::fill(out.tensor(), Bits{}, generator);
  return out.bits().front();
}

TEST(ReleasedGenerator, GoesOnAsItDid) {
  Generator generator;
  generator.restore(saved_state("Generator"));
  EXPECT_EQ(generator.position(), (Position{kSeed, (1ULL << 32) + 5, (1ULL << 34) + 4}));
  EXPECT_EQ(next_word(generator), 0xAFF0CDAEU);
}

TEST(ReleasedGenerator, TheDefaultOnesGoOnAsTheyDid) {
  const std::vector<std::byte> before = save_all();
  restore_all(saved_state("default_generators"));
  EXPECT_EQ(default_generator(Device::cpu()).position(), (Position{kSeed, 0, 8}));
  EXPECT_EQ(default_generator(Device::cuda(0)).position(), (Position{kSeed, 1, 0}));
  EXPECT_EQ(default_generator(Device::cuda(1)).position(), (Position{7, 8, 12}));
  EXPECT_EQ(next_word(default_generator(Device::cpu())), 0xF7CE299FU);
  restore_all(before);
}

}  // namespace
}  // namespace rngcheck::testing
