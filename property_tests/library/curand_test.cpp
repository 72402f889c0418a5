#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>
#include "impl/base/mtgp32_parameters.hpp"
#include "impl/reference/xorwow.hpp"
#include "impl/shared/xorwow_jump.hpp"
#include "property_tests/library/real_curand.hpp"
#include "property_tests/library/toolkit_mtgp32.hpp"
#include "property_tests/support/property.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::testing {
namespace {

using Words = std::vector<uint64_t>;

constexpr std::array kCurandProfiles = {"curand-philox", "curand-xorwow", "curand-mtgp32"};

std::unique_ptr<ProfileGenerator> curand_at(const char* profile, uint64_t seed, uint64_t offset) {
  auto generator = find_profile(profile).make_generator({});
  generator->seed(seed);
  generator->seek(offset);
  return generator;
}

Words words(ProfileGenerator& generator, int64_t n, Backend backend = Backend::reference) {
  return draw(generator, {"bits", DType::u32, n}, backend).bits();
}

/// Calls of odd sizes that cross the end of a round, with the ops in turn.
void expect_same_as_real_curand(Backend backend, const std::vector<int64_t>& sizes) {
  for (const char* name : kCurandProfiles) {
    const Profile& profile = find_profile(name);
    for (const uint64_t offset : {0ULL, 3ULL, 262143ULL, (1ULL << 50) - 4099}) {
      if (offset != 0 && !profile.seeks_fast) continue;
      const uint64_t seed = 0xFEDCBA9876543210 * (offset + 1);
      RealCurand real(name, backend, seed, offset);
      const auto ours = curand_at(name, seed, offset);
      for (size_t call = 0; call < sizes.size(); ++call) {
        const OpInfo& op = profile.ops[call % profile.ops.size()];
        EXPECT_TRUE(draw(*ours, {op.name, op.dtype, sizes[call]}, backend).bits() ==
                    real.draw(op.dtype, sizes[call]))
            << name << " from offset " << offset << ", call " << call << " in "
            << to_text(op.dtype);
      }
    }
  }
}

// Recorded from cuRAND 10.4.0 on an H100.
TEST(Curand, GivesRecordedWords) {
  const auto expect = [](const char* profile, uint64_t seed, const Words& first, uint64_t far) {
    const auto generator = curand_at(profile, seed, 0);
    EXPECT_EQ(words(*generator, 4), first) << profile;
    generator->seek(1467405);
    EXPECT_EQ(words(*generator, 1), Words{far}) << profile;
    generator->seek(1);
    EXPECT_EQ(words(*generator, 1), Words{first[1]}) << profile;
  };
  expect("curand-philox", 52, {0xd5319183, 0xa544d9a3, 0x6e28c068, 0xd99b380c}, 0xba07440c);
  expect("curand-xorwow", 278, {0x74a43304, 0xcc043818, 0x2dcb23a9, 0x71ead037}, 0xc1c5bc8e);
  expect("curand-mtgp32", 3612312609, {0xa2782819, 0xabe29a4f, 0xe01a3274, 0xa4b9305b}, 0x041e7f2c);
}

TEST(Curand, MatchesTheRealHostGenerator) {
  if (RealCurand::library() == nullptr) GTEST_SKIP() << "libcurand.so.10 is not installed";
  expect_same_as_real_curand(Backend::reference, {1, 6, 4097, 45048, 270001, 255, 3});
}

TEST(Curand, HasTheFlawsThatItDeclares) {
  const auto uniform_at = [](const char* profile, uint64_t offset) {
    return draw(*curand_at(profile, 0, offset), {"uniform", DType::f32, 1}).values()[0];
  };
  EXPECT_EQ(uniform_at("curand-philox", 11607254), 1);
  EXPECT_EQ(uniform_at("curand-xorwow", 138334094), 1);
  EXPECT_EQ(uniform_at("curand-mtgp32", 362395), 1);
  EXPECT_EQ(words(*curand_at("curand-mtgp32", 1, 0), 600),
            words(*curand_at("curand-mtgp32", 1ULL << 32, 0), 600));
}

TEST(Curand, RefusesWhatItCannotDoAndKeepsItsOffset) {
  for (const char* name : kCurandProfiles) {
    const auto generator = curand_at(name, 1, 5);
    RNGCHECK_EXPECT_REFUSED(draw(*generator, {"uniform", DType::f32, 1, {{"high", 2.0}}}),
                            "not low=0 and high=2");
    RNGCHECK_EXPECT_REFUSED(draw(*generator, {"normal", DType::f32, 1}), "uniform");
    EXPECT_EQ(generator->offset(), 5U);
  }
  RNGCHECK_EXPECT_REFUSED(curand_at("curand-mtgp32", 1, 1ULL << 60), "has no skip-ahead");
  RNGCHECK_EXPECT_REFUSED(words(*curand_at("curand-xorwow", 1, UINT64_MAX - 1), 2), "pass 2^64");
}

TEST(Curand, XorwowJumpsByPolynomialsAgreeWithMatrices) {
  for_all(300, [] {
    const uint64_t seed = *edgy_u64();
    const uint64_t offset = *edgy_u64();
    const int64_t subsequence = *edgy_size(detail::kCurandXorwowSubsequences - 1);
    reference::Xorwow by_matrices(seed, subsequence, offset);
    detail::XorwowState by_polynomials = detail::SubsequenceJumps::get().to(
        subsequence, detail::XorwowState::seeded(seed).after(offset));
    for (int step = 0; step < 6; ++step) RC_ASSERT(by_polynomials.next() == by_matrices.next());
  });
}

TEST(Curand, Mtgp32ParametersAreThoseOfTheToolkit) {
  std::vector<ToolkitMtgp32Set> theirs;
  if constexpr (kHasCuda) theirs = toolkit_mtgp32_sets();
  if (theirs.empty()) GTEST_SKIP() << "cuRAND's headers are not installed";
  const auto expanded = [](const uint32_t (&rows)[4]) {
    std::vector<uint32_t> table = {0};
    for (const uint32_t row : rows) {
      for (const uint32_t entry : std::vector(table)) table.push_back(entry ^ row);
    }
    return table;
  };
  for (size_t i = 0; i < detail::kMtgp32Parameters.size(); ++i) {
    SCOPED_TRACE(i);
    const detail::Mtgp32Parameters& ours = detail::kMtgp32Parameters[i];
    EXPECT_THAT(theirs.at(i).position_and_shifts,
                ::testing::ElementsAre(ours.position, ours.left_shift, ours.right_shift));
    EXPECT_EQ(theirs[i].recursion, expanded(ours.recursion));
    EXPECT_EQ(theirs[i].tempering, expanded(ours.tempering));
    EXPECT_EQ(theirs[i].mask, detail::kMtgp32Mask);
  }
}

TEST(Curand, GpuMatchesTheRealDeviceGenerator) {
  RNGCHECK_NEEDS_GPU();
  if (RealCurand::library() == nullptr) GTEST_SKIP() << "libcurand.so.10 is not installed";
  expect_same_as_real_curand(Backend::cuda, {1, 6, 4097, 45048, 2500001, 255, 3});
}

TEST(Curand, GpuGoesOnFromWhereverTheGeneratorIs) {
  RNGCHECK_NEEDS_GPU();
  for (const char* name : kCurandProfiles) {
    const auto generator = curand_at(name, 7, 0);
    const auto expect = [&](uint64_t seed, uint64_t offset, int64_t n, int workers) {
      generator->seed(seed);
      generator->seek(offset);
      const Buffer out(Backend::cuda, DType::u32, n);
      generator->draw({"bits", DType::u32, n}, {out.tensor()}, {.workers = workers});
      EXPECT_TRUE(out.bits() == words(*curand_at(name, seed, offset), n))
          << name << ", seed " << seed << ", offset " << offset << ", n " << n;
    };
    expect(7, 0, 49152, 0);
    expect(7, 49152, 100001, 5);     // Straight on,
    expect(7, 400002, 9000, 0);      // past a gap,
    expect(7, 4095, 8194, 1);        // back,
    expect(8, 300000, 5, 0);         // with another seed,
    expect(8, 300005, 17000000, 0);  // and far enough for XORWOW's longer bands.
  }
}

}  // namespace
}  // namespace rngcheck::testing
