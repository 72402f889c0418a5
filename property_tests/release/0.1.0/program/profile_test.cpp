// Profiles through the installed headers: the built-in ones, and one that the program makes.
#include <gtest/gtest.h>

#include <algorithm>

#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/paddle.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace {

using namespace rngcheck;
using Reals = std::vector<float>;

Tensor view(Reals& values) { return Tensor::flat(values.data(), DType::f32, std::ssize(values)); }

TEST(ReleasedProgram, EveryOpOfEveryProfile) {
  const std::string reals = "f16 bf16 f32 f64";
  const std::vector<std::array<std::string, 3>> released = {
      {"portable", "uniform normal exponential truncated-normal dropout", reals},
      {"portable torch-cpu mxnet-cuda mxnet-cpu triton", "bits", "u32"},
      {"portable", "bernoulli", "u8"},
      {"portable torch-cuda torch-cpu", "randint", "i32 i64"},
      {"torch-cuda", "uniform normal exponential dropout", reals},
      {"torch-cuda paddle-cuda", "bernoulli", "u8 " + reals},
      {"torch-cpu", "uniform normal", reals},
      {"paddle-cuda", "uniform normal truncated-normal dropout", reals},
      {"paddle-cpu", "bits", "u64"},
      {"paddle-cpu", "uniform normal dropout", reals},
      {"paddle-cpu", "truncated-normal", "bf16 f32 f64"},
      {"paddle-cpu", "bernoulli", "u8 f32 f64"},
      {"mxnet-cuda mxnet-cpu", "uniform normal", "f16 f32 f64"},
      {"curand-philox curand-xorwow curand-mtgp32", "bits", "u32"},
      {"curand-philox curand-xorwow curand-mtgp32 triton", "uniform", "f32"},
      {"curand-mtgp32", "uniform", "f64"},
      {"triton", "normal", "f32"},
      {"jax", "bits", "u8 u16 u32 u64"},
      {"jax", "uniform", reals}};
  for (const auto& [profile_names, ops, dtypes] : released) {
    for (const std::string& profile : split(profile_names, ' ')) {
      EXPECT_EQ(std::ranges::count(profiles(), profile, &Profile::name), 1);
      for (const std::string& name : split(ops, ' ')) {
        for (const std::string& dtype : split(dtypes, ' ')) {
          const OpInfo& op = find_profile(profile).op(name, parse_dtype(dtype));
          EXPECT_EQ(op.takes_input(), name == "dropout");
          EXPECT_EQ(op.law(op.defaults).index(), OpInfo{.name = name}.law(op.defaults).index());
        }
      }
    }
  }
}

TEST(ReleasedProgram, WhatAProfileSaysOfItself) {
  const Profile& profile = find_profile("paddle-cuda");
  EXPECT_TRUE(profile.needs_geometry && profile.seeks_fast && profile.capturable);
  EXPECT_FALSE(profile.has_subsequences || profile.summary.empty() || profile.ops.empty());
  EXPECT_EQ(profile.offset_multiple, 1U);
  EXPECT_NE(profile.factory, nullptr);
  const OpInfo& op = profile.op("truncated-normal", DType::f32);
  EXPECT_EQ(op.tolerance(op.complete({{"std", 2.0}})).absolute, 2e-6);
  EXPECT_EQ(op.backends.front(), Backend::reference);
  EXPECT_TRUE(op.invariances.alignment);
  EXPECT_EQ(op.flaws.front().contract, "disjoint");
  EXPECT_THROW(op.complete({{"colour", 1.0}}), InvalidArgument);
  EXPECT_THROW(find_profile("none"), InvalidArgument);
}

TEST(ReleasedProgram, AnOpWithOnlyAName) {
  const Params params = {{"low", int64_t{1}}, {"high", int64_t{2}}, {"mean", 3.0},
                         {"std", 4.0},        {"rate", 5.0},        {"p", 0.25}};
  EXPECT_EQ(std::get<Uniform>(OpInfo{.name = "uniform"}.law(params)).high, 2);
  EXPECT_EQ(std::get<Normal>(OpInfo{.name = "normal"}.law(params)).std, 4);
  EXPECT_EQ(std::get<Exponential>(OpInfo{.name = "exponential"}.law(params)).rate, 5);
  EXPECT_EQ(std::get<TruncatedNormal>(OpInfo{"truncated-normal"}.law(params)).mean, 3);
  EXPECT_EQ(std::get<Bernoulli>(OpInfo{.name = "bernoulli"}.law(params)).p, 0.25);
  EXPECT_EQ(std::get<Dropout>(OpInfo{.name = "dropout"}.law(params)).p, 0.25);
  EXPECT_EQ(std::get<Randint>(OpInfo{.name = "randint"}.law(params)).low, 1);
  EXPECT_TRUE(std::holds_alternative<Bits>(OpInfo{.name = "bits"}.law({})));
  EXPECT_THROW(OpInfo{.name = "mine"}.law({}), Error);
  EXPECT_TRUE(OpInfo{.name = "dropout"}.takes_input());
  EXPECT_FALSE(OpInfo{.name = "uniform"}.takes_input());
  EXPECT_FALSE(OpInfo{.name = "mine"}.takes_input());
}

Tolerance loose(const Params& /*params*/) { return {1, 2}; }

TEST(ReleasedProgram, OpsByPlaceAndByName) {
  const OpInfo by_place{"normal",
                        DType::f16,
                        {{"std", 3.0}},
                        {{{"std", 4.0}}},
                        {Backend::cpu},
                        {true, false, true, false, 5},
                        loose,
                        {{"seeds", "why", "shape=1"}},
                        Evidence::reading_only,
                        {6}};
  const OpInfo by_name{
      .name = "normal",
      .dtype = DType::f16,
      .defaults = {{"std", 3.0}},
      .examples = {{{"std", 4.0}}},
      .backends = {Backend::cpu},
      .invariances = {.alignment = true,
                      .strides = false,
                      .launch = true,
                      .in_place = false,
                      .split_multiple = 5},
      .tolerance = [](const Params&) { return Tolerance{.absolute = 1, .ulps = 2}; },
      .flaws = {{.contract = "seeds", .why = "why", .witness = "shape=1"}},
      .evidence = Evidence::reading_only,
      .edge_sizes = {6}};
  for (const OpInfo& op : {by_place, by_name}) {
    const Invariances& same = op.invariances;
    EXPECT_EQ(
        cat(op.name, op.dtype, real_param(op.complete({}), "std"),
            real_param(op.examples.at(0), "std"), join(op.backends), same.alignment, same.strides,
            same.launch, same.in_place, same.split_multiple, op.tolerance({}).ulps,
            op.flaws.at(0).why, op.flaws.at(0).witness, join(op.edge_sizes)),
        "normalf1634cpu101052whyshape=16");
    EXPECT_EQ(op.evidence, Evidence::reading_only);
  }
  EXPECT_EQ(OpInfo{}.evidence, Evidence::own_stream);
  static_assert(Evidence::real_run != Evidence::published_values);
}

TEST(ReleasedProgram, ProfileGenerator) {
  const std::unique_ptr<ProfileGenerator> generator = find_profile("portable").make_generator({});
  EXPECT_EQ(generator->profile().name, "portable");
  const Request request{"uniform", DType::f32, 2 * kPartMultiple, {{"low", 2.0}, {"high", 3.0}}};
  generator->seed(42, 1);
  const std::vector<std::byte> saved = generator->save();
  Reals whole(request.n);
  generator->draw(request, {view(whole)});
  EXPECT_TRUE(whole[0] >= 2 && whole[0] < 3);
  EXPECT_EQ(generator->offset(), generator->advance(request));

  generator->restore(saved);
  Reals half(16);
  const std::unique_ptr<Call> call = generator->begin(request, Backend::cpu);
  call->write(kPartMultiple, {.out = view(half)}, {.backend = Backend::cpu});
  call->finish();
  EXPECT_EQ(half, Reals(whole.begin() + 16, whole.end()));
  EXPECT_TRUE(generator->move_to_device(Device::cpu()));

  generator->seed(0);
  generator->seek(0);
  const Request dropout{.op = "dropout", .dtype = DType::f32, .n = 4, .params = {{"p", 0.5}}};
  Reals input = {1, 2, 3, 4};
  Reals out(4);
  Reals gradient(4);
  std::array<uint8_t, 4> kept{};
  const Tensor mask = Tensor::flat(kept.data(), DType::u8, 4);
  generator->draw(dropout, {view(out), view(input), mask}, {Backend::reference});
  generator->backward(dropout, {.out = view(gradient), .input = view(input), .mask = mask});
  EXPECT_EQ(out, (Reals{0, 4, 6, 8}));
  EXPECT_EQ(gradient, out);
}

/// Each element is its offset, times the input if there is one.
class Counter final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  uint64_t offset() const override { return offset_; }
  void seek(uint64_t offset) override { offset_ = offset; }
  std::vector<std::byte> save() const override { return {static_cast<std::byte>(offset_)}; }
  void restore(std::span<const std::byte> bytes) override {
    offset_ = std::to_integer<uint64_t>(bytes[0]);
  }
  bool move_to_device(Device device) override { return ProfileGenerator::move_to_device(device); }

 private:
  struct Counting final : Call {
    explicit Counting(uint64_t& shared) : offset(shared) {}
    void write(int64_t /*first*/, const Operands& part, const Execution& /*execution*/) override {
      const float factor = part.input ? *static_cast<float*>(part.input->data) : 1;
      *static_cast<float*>(part.out.data) = factor * offset;
    }
    void finish() override { ++offset; }
    uint64_t& offset;
  };

  void reseed(uint64_t seed, uint64_t subsequence) override { offset_ = seed + subsequence; }
  uint64_t advance_of(const Request& request) const override { return request.n; }
  std::unique_ptr<Call> start(const Request& /*request*/) override {
    return std::make_unique<Counting>(offset_);
  }
  void run_backward(const Request& request, const Operands& operands,
                    const Execution& /*execution*/) const override {
    *static_cast<float*>(operands.out.data) = real_param(request.params, "p");
  }

  uint64_t offset_ = 0;
};

std::unique_ptr<ProfileGenerator> make_counter(const Profile& profile,
                                               const GeneratorOptions& options) {
  auto counter = std::make_unique<Counter>(profile);
  counter->seek(options.geometry->sm_count);
  return counter;
}

TEST(ReleasedProgram, ProfileOfItsOwn) {
  const std::vector<OpInfo> ops = {
      {.name = "count", .backends = {Backend::reference}},
      {.name = "dropout", .defaults = {{"p", 0.25}}, .backends = {Backend::reference}}};
  const Profile::Factory factory = make_counter;
  const Profile by_place{"counter", "counts", ops, true, true, 1, false, false, factory};
  const Profile by_name{.name = "counter",
                        .summary = "counts",
                        .ops = ops,
                        .needs_geometry = true,
                        .has_subsequences = true,
                        .offset_multiple = 1,
                        .seeks_fast = false,
                        .capturable = false,
                        .factory = factory};
  for (const Profile* profile : {&by_place, &by_name}) {
    EXPECT_FALSE(profile->seeks_fast || profile->capturable);
    const auto counter = profile->make_generator({.geometry = GpuGeometry{3, 256}});
    Reals out(1);
    counter->draw({"count", DType::f32, 1}, {view(out)});
    EXPECT_EQ(out[0], 3);
    EXPECT_EQ(counter->advance({"count", DType::f32, 9}), 9U);
    counter->seed(4, 1);
    counter->draw({"dropout", DType::f32, 1}, {view(out), view(out)});
    EXPECT_EQ(out[0], 15);
    uint8_t kept = 1;
    counter->backward({"dropout", DType::f32, 1},
                      {view(out), view(out), Tensor::flat(&kept, DType::u8, 1)}, {});
    EXPECT_EQ(out[0], 0.25);
    EXPECT_FALSE(counter->move_to_device(Device::cuda()));
  }
}

TEST(ReleasedProgram, PaddleCudaGenerators) {
  const std::vector<GpuGeometry> devices = {{80, 2048}, {132, 2048}};
  PaddleCudaGenerators generators(devices);
  EXPECT_EQ(generators.device_count(), 2);
  generators.on(1).seek(8);
  const std::vector<PaddleCudaGenerators::State> states = generators.save();
  generators.seed(2021);
  EXPECT_EQ(generators.on(1).offset(), 0U);
  generators.restore(states);
  EXPECT_EQ(generators.on(1).offset(), 8U);
  EXPECT_EQ(PaddleCudaGenerators::of_this_machine().device_count(), cuda::device_count());
}

}  // namespace
