// CUDA against the reference for torch-cuda, paddle-cuda, triton and jax, on the layouts and
// settings that the contracts do not reach.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "property_tests/library/counter_profiles.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

/// Where a tensor lies in a buffer of `kRoom` elements.
struct Placement {
  int64_t origin;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

constexpr int64_t kRoom = 14000;

struct Scenario {
  Placement input;
  Placement out;
  GpuGeometry gpu = kTinyGpu;
  /// The size of the call of which the output is a part from `first` on; 0 if it is the whole.
  int64_t n = 0;
  int64_t first = 0;
  int workers = 0;
};

Placement flat(int64_t n, int64_t origin = 0) { return {origin, {n}, {1}}; }

std::vector<Scenario> scenarios() {
  std::vector<Scenario> all;
  for (const int64_t n : {1, 6, 255, 776, 3073, 3076, 6146, 13000})
    all.push_back({flat(n), flat(n)});
  for (const int64_t origin : {1, 2, 4}) {
    all.push_back({flat(7000, origin), flat(7000, origin)});
    all.push_back({flat(7000), flat(7000, origin)});
  }
  const Placement rows{0, {72, 90}, {90, 1}};
  const Placement columns{0, {72, 90}, {1, 72}};
  const Placement backwards{13500, {72, 90}, {-181, -2}};
  all.insert(all.end(), {{columns, columns}, {rows, columns}, {columns, rows}, {rows, backwards}});
  all.push_back({{0, {72, 90}, {0, 1}}, rows});
  all.push_back({flat(13000), flat(13000), {1, 256}, 0, 0, 1});
  all.push_back({flat(13000), flat(13000), kTinyGpu, 0, 0, 7});
  all.push_back({flat(13000), flat(13000), named_geometry("t4")});
  all.push_back({flat(5003), flat(5003), kTinyGpu, 9099, 4096});
  all.push_back({flat(5008), {0, {5008}, {2}}, kTinyGpu, 20000, 3056});
  all.push_back({flat(4000), flat(4000), kH100, 3'000'000, 2 * 1081344 - 1600});
  // Across the middle of a call that PyTorch splits, with the cut on and off a vector's edge.
  constexpr int64_t kMiddle = int64_t{1} << 32;
  for (const int64_t extra : {0, 6, 16}) {
    all.push_back({flat(4000), flat(4000), kH100, 2 * kMiddle + extra, kMiddle - 1600});
  }
  return all;
}

std::vector<Params> settings_of(const OpInfo& op) {
  std::vector<Params> all = op.examples;
  if (all.empty() || op.name == "randint") all.emplace_back();
  if (op.defaults.contains("x64")) all.push_back({{"x64", 1}});
  if (op.defaults.contains("seed")) all.push_back({{"seed", -77}});
  if (op.name == "uniform") all.push_back({{"low", 0.1}, {"high", 0.7}});
  if (op.name == "dropout") all.push_back({{"p", 1}});
  if (op.defaults.contains("mode")) {
    all.push_back({{"mode", "downscale_in_infer"}, {"fix_seed", 1}, {"seed", -77}});
    all.push_back({{"mode", "downscale_in_infer"}, {"is_test", 1}, {"p", 0.3}});
  }
  return all;
}

/// Every kind of float: both signs, subnormals, infinities and NaNs.
std::vector<uint64_t> any_bits(DType dtype) {
  std::vector<uint64_t> bits(kRoom);
  for (size_t i = 0; i < bits.size(); ++i) {
    bits[i] = i * 0x9E3779B97F4A7C15 >> (64 - 8 * size_of(dtype));
    if (i % 97 == 1) bits[i] = bits_of(dtype, -HUGE_VAL);
  }
  return bits;
}

/// The whole buffers, so that a stray write shows.
struct Outcome {
  std::vector<uint64_t> out, mask, gradient;
};

Outcome run(ProfileGenerator& generator, const Request& request, const Scenario& scenario,
            Backend backend) {
  const auto place = [](const Buffer& buffer, const Placement& placement) {
    return view_of(buffer, placement.origin, placement.shape, placement.strides);
  };
  const Execution execution{.backend = backend, .workers = scenario.workers};
  const auto write = [&](const Operands& operands) {
    const auto call = generator.begin(request, backend);
    call->write(scenario.first, operands, execution);
    call->finish();
  };
  const Buffer out(backend, request.dtype, kRoom, 0x5A);
  if (request.op != "dropout") {
    write({place(out, scenario.out)});
    return {out.bits()};
  }
  const Buffer input(backend, request.dtype, any_bits(request.dtype));
  const Buffer mask(backend, DType::u8, kRoom, 0x5A);
  const Buffer gradient(backend, request.dtype, kRoom, 0x5A);
  Operands operands{place(out, scenario.out), place(input, scenario.input),
                    place(mask, scenario.out)};
  write(operands);
  operands.out = place(gradient, scenario.out);
  generator.backward({request.op, request.dtype, operands.out.size(), request.params}, operands,
                     execution);
  return {out.bits(), mask.bits(), gradient.bits()};
}

/// The first difference, or nothing.
std::string difference(DType dtype, const std::vector<uint64_t>& expected,
                       const std::vector<uint64_t>& got, std::optional<Tolerance> tolerance = {}) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] == got[i]) continue;
    const double want = value_of(dtype, expected[i]);
    const double value = value_of(dtype, got[i]);
    const double spacing = spacing_at(dtype, std::max(std::abs(want), std::abs(value)));
    if (tolerance && std::abs(want - value) <= tolerance->absolute + tolerance->ulps * spacing) {
      continue;
    }
    return cat("at ", i, " the reference has ", element_text(dtype, expected[i]), " and CUDA ",
               element_text(dtype, got[i]));
  }
  return "";
}

void expect_agreement(const Profile& profile, const OpInfo& op, const Params& params) {
  std::optional<Tolerance> tolerance;
  if (op.tolerance) tolerance = op.tolerance(op.complete(params));
  uint64_t number = 0;
  for (const Scenario& scenario : scenarios()) {
    SCOPED_TRACE(cat("scenario ", number));
    // Near the carry into the counter's high word, and off a block's start where that is allowed.
    const uint64_t shift = number % 2 == 0 ? 0 : number / 2 % 4 * profile.offset_multiple;
    const uint64_t offset = (uint64_t{1} << 34) - 4 + shift;
    const int64_t n = scenario.n == 0 ? element_count(scenario.out.shape) : scenario.n;
    // A part of a permutation costs as much as the whole.
    if (op.name == "permutation" && n > 1 << 22) continue;
    const uint64_t seed = 0xC0FFEE1234567890 + number++;
    const auto outcome = [&](Backend backend) {
      return run(*generator_at(profile.name, scenario.gpu, seed, offset),
                 {op.name, op.dtype, n, params}, scenario, backend);
    };
    const Outcome expected = outcome(Backend::reference);
    const Outcome got = outcome(Backend::cuda);
    ASSERT_EQ(difference(op.dtype, expected.out, got.out, tolerance), "");
    ASSERT_EQ(difference(DType::u8, expected.mask, got.mask), "");
    ASSERT_EQ(difference(op.dtype, expected.gradient, got.gradient), "");
  }
}

TEST(CounterProfilesGpu, CudaAgreesWithTheReference) {
  RNGCHECK_NEEDS_GPU();
  // While this lives, the driver keeps the pages that the small buffers come from.
  const Buffer resident(Backend::cuda, DType::u8, 1);
  for (const char* name : {"torch-cuda", "torch-cuda-2.16", "paddle-cuda", "triton", "jax"}) {
    const Profile& profile = find_profile(name);
    for (const OpInfo& op : profile.ops) {
      int number = 0;
      for (const Params& params : settings_of(op)) {
        SCOPED_TRACE(cat(name, ':', op.name, ':', op.dtype, " setting ", number++));
        expect_agreement(profile, op, params);
      }
    }
  }
}

TEST(CounterProfilesGpu, TorchFillsAWholeSplitTensor) {
  RNGCHECK_NEEDS_GPU();
  constexpr int64_t kN = (int64_t{1} << 29) + 6;
  constexpr int64_t kCount = 64;
  const cuda::Handle memory = cuda::allocate(kN * sizeof(float), 0);
  const auto fetch = [&](int64_t first, int64_t count) {
    const Buffer host(Backend::reference, DType::f32, count);
    cuda::copy(host.tensor().data, static_cast<float*>(memory.get()) + first, count * sizeof(float),
               nullptr);
    cuda::synchronize(nullptr);
    return host.bits();
  };
  const auto torch = [](uint64_t offset) { return generator_at("torch-cuda", kH100, 1, offset); };
  const Request request{"uniform", DType::f32, kN};
  torch(0)->draw(request, {Tensor::flat(memory.get(), DType::f32, kN, Device::cuda())});
  for (const int64_t first : {int64_t{0}, kN / 2 - 35, kN - kCount}) {
    EXPECT_EQ(fetch(first, kCount), draw_part(*torch(0), request, first, kCount).bits()) << first;
  }

  // Two short rows that are too far apart are two launches, after the unused reservation.
  const auto generator = torch(0);
  const std::vector<int64_t> shape = {2, 3};
  const std::vector<int64_t> strides = {kN - 3, 1};
  generator->draw({"uniform", DType::f32, 6},
                  {Tensor::strided(memory.get(), DType::f32, shape, strides, Device::cuda())});
  EXPECT_EQ(generator->offset(), 12);
  EXPECT_EQ(fetch(0, 3), draw(*torch(4), {"uniform", DType::f32, 3}).bits());
  EXPECT_EQ(fetch(kN - 3, 3), draw(*torch(8), {"uniform", DType::f32, 3}).bits());
}

}  // namespace
}  // namespace rngcheck::testing
