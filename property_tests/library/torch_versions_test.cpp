// What PyTorch 2.16 draws otherwise than 2.11, and which release gets which profile.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "impl/profiles/torch/versions.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

constexpr int64_t kThreads = 512;

auto generator_of(const std::string& profile) {
  return find_profile(profile).make_generator({GpuGeometry{2, 256}});
}

TEST(TorchVersions, EachReleaseGetsTheProfileThatDrawsAsItDoes) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"torch-cpu-2.11", "torch-cpu"},
      {"torch-cpu-2.9.1", "torch-cpu"},
      {"torch-cpu-2.12.0+cpu", "torch-cpu-2.16"},
      {"torch-cuda-2.15.0a0+git1234", "torch-cuda"},
      {"PyTorch_GPU_2.16.0+cu132", "torch-cuda-2.16"},
      {"torch-cuda-3.0", "torch-cuda-2.16"}};
  for (const auto& [typed, profile] : cases)
    EXPECT_EQ(detail::torch_release(typed).value().profile.name, profile) << typed;
  EXPECT_EQ(detail::torch_release("torch-cpu-2.13.0").value().remark,
            "for PyTorch 2.13.0, the model is that of 2.16");
  EXPECT_THAT(detail::torch_release("torch-cuda-3.0").value().remark,
              ::testing::EndsWith("which may differ"));
  for (const char* other : {"torch-cpu", "jax-0.11", "torch-cuda-2", "torch-cuda-2.99999999999"})
    EXPECT_FALSE(detail::torch_release(other)) << other;
}

TEST(TorchVersions, AnOpCountsAsInheritedJustIfItDrawsTheSame) {
  for (const char* name : {"torch-cpu-2.16", "torch-cuda-2.16"}) {
    const Profile& profile = find_profile(name);
    for (const OpInfo& op : profile.ops) {
      const auto draws = [&](const Profile& version) {
        std::vector<std::vector<uint64_t>> all;
        const auto generator = generator_of(version.name);
        for (const Params& params : op.examples.empty() ? std::vector<Params>(1) : op.examples) {
          for (const int64_t n : {1000, 5002})
            all.push_back(draw(*generator, {op.name, op.dtype, n, params}).bits());
        }
        return all;
      };
      EXPECT_EQ(draws(profile) == draws(*detail::earlier_version(profile)),
                detail::is_inherited(profile, op))
          << cat(name, ':', op.name, ':', op.dtype);
    }
  }
}

TEST(TorchVersions, DropoutReservesByTheWidthThatItsInputAllows) {
  constexpr int64_t kCount = 8 * kThreads + 8;
  const auto offset_after = [](const char* profile, int64_t lead) {
    std::vector<uint16_t> memory(kCount + 16);
    uint16_t* const aligned = memory.data() + -reinterpret_cast<uintptr_t>(memory.data()) % 16 / 2;
    const Tensor both = Tensor::flat(aligned + lead, DType::bf16, kCount);
    const auto generator = generator_of(profile);
    generator->draw({"dropout", DType::bf16, kCount}, {both, both});
    return generator->offset();
  };
  EXPECT_EQ(offset_after("torch-cuda-2.16", 0), 16U);
  EXPECT_EQ(offset_after("torch-cuda-2.16", 4), 12U);
  EXPECT_EQ(offset_after("torch-cuda", 0), 12U);
}

}  // namespace
}  // namespace rngcheck::testing
