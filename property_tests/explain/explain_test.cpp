#include <cmath>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>
#include <string>
#include <vector>

#include "impl/profiles/torch/versions.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/explanation.hpp"
#include "tools/explain/guesses.hpp"
#include "tools/explain/npy.hpp"
#include "tools/explain/tensor_file.hpp"
#include "tools/explain/wording.hpp"

namespace rngcheck::explain {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr uint64_t kSeed = 1234;
constexpr uint64_t kLastOffset = 300;

Origin call(const char* profile, const Request& request, uint64_t offset = 0,
            GpuGeometry geometry = named_geometry("h100")) {
  return {&find_profile(profile), request, kSeed, offset, geometry};
}

Array output_of(const Origin& origin) {
  Array array = head_of(origin, origin.request.n);
  array.operand.shape = {origin.request.n};
  return array;
}

Findings search(const Array& data, const Params& params = {}) {
  return find_origins(data, {kSeed, kLastOffset, params});
}

/// Every match must give the values again, and one must be the call itself.
Match expect_found(const Origin& origin, const Params& given = {}) {
  const Array data = output_of(origin);
  Match own;
  for (const Match& match : search(data, given).matches) {
    EXPECT_EQ(output_of(match.origin).bytes, data.bytes) << match_text(match);
    if (match.origin.profile == origin.profile && match.origin.offset == origin.offset) own = match;
  }
  EXPECT_EQ(own.extent.length, data.size())
      << origin.profile->name << ' ' << origin.request.op << ' ' << to_text(origin.request.dtype)
      << " n=" << origin.request.n << ' ' << params_text(origin.request.params);
  return own;
}

std::vector<std::string> kinds_of_causes(const Array& first, const Array& second) {
  const std::vector<Exhibit> exhibits = {{"a", first}, {"b", second}};
  std::vector<std::string> kinds;
  for (const Cause& cause : explain(exhibits, {kSeed, kLastOffset}).causes)
    kinds.push_back(cause.kind);
  return kinds;
}

TEST(Explain, IdentifiesTensorsThatPyTorchSaved) {
  const auto first_match = [](const char* name) {
    const Exhibit file = read_exhibit(cat(RNGCHECK_SOURCE_DIR "/property_tests/data/", name), "");
    return match_text(find_origins(file.array, {42, 500, {}, file.column_major}).matches.at(0));
  };
  EXPECT_EQ(first_match("torch_h100_randn.npy"),
            "torch-cuda normal, offset 400, any known GPU; all 25 values match");
  EXPECT_EQ(
      first_match("torch_h100_transposed.npy"),
      "torch-cuda uniform, offset 0, any known GPU, in column-major order; all 1200 values match");
  EXPECT_EQ(first_match("torch_cpu_randn.npy"),
            "torch-cpu normal, after 400 words; all 25 values match");
}

TEST(Explain, FindsEveryOpOfEveryProfile) {
  for (const Profile& profile : profiles()) {
    for (const OpInfo& op : profile.ops) {
      if (!is_searchable(op) || detail::earlier_version(profile) != nullptr) continue;
      // The polar method of paddle-cpu starts alike at all of the words that it rejects.
      const bool stays = placing_of(profile) == Placing::first_call_only ||
                         (profile.name == "paddle-cpu" && op.name == "normal");
      expect_found(call(profile.name.c_str(), {op.name, op.dtype, 400}, stays ? 0 : 44));
    }
  }
}

TEST(Explain, NamesALaterPyTorchOnlyWhereItDrawsOtherwise) {
  expect_found(call("torch-cpu-2.16", {"uniform", DType::bf16, 400}, 44));
  expect_found(call("torch-cuda-2.16", {"exponential", DType::f32, 400}, 44));
  expect_found(call("torch-cuda-2.16", {"dropout", DType::f64, 200'000}, 44, named_geometry("t4")));
  for (const int64_t n : {16, 17, 31, 32, 33, 100})
    expect_found(call("torch-cpu-2.16", {"normal", DType::f16, n}, 7 * n % 250));
  const Findings both = search(output_of(call("torch-cpu-2.16", {"uniform", DType::f32, 400})));
  ASSERT_EQ(both.matches.size(), 1U);
  EXPECT_EQ(both.matches[0].origin.profile->name, "torch-cpu");
}

TEST(Explain, FindsPermutationsAndTheGeometryThatTheyShow) {
  for (const char* profile : {"torch-cpu", "torch-cuda", "portable"}) {
    for (const int64_t n : {13, 100, 2000, 30'084})
      expect_found(call(profile, {"permutation", n == 100 ? DType::i32 : DType::i64, n}, 244));
  }
  const Origin on_a10 =
      call("torch-cuda", {"permutation", DType::i64, 150'000}, 8, named_geometry("a10"));
  EXPECT_THAT(expect_found(on_a10).gpus, ElementsAre("a10"));
}

TEST(Explain, NamesNoPermutationThatIsChangedOrTooShortToTell) {
  Array changed = output_of(call("torch-cpu", {"permutation", DType::i64, 1000}));
  const uint64_t last = changed.bits(999);
  changed.set_bits(999, changed.bits(998));
  changed.set_bits(998, last);
  const Findings findings = search(changed);
  EXPECT_THAT(findings.matches, IsEmpty());
  EXPECT_THAT(findings.searched, ::testing::Contains(HasSubstr("torch-cpu: permutation i64")));
  EXPECT_THAT(search(output_of(call("torch-cpu", {"permutation", DType::i64, 5}))).matches,
              IsEmpty());
}

TEST(Explain, FindsPyTorchsCpuNormalsOfAnySizeAfterAnyWords) {
  for (const int64_t n : {3, 15, 16, 17, 31, 32, 33, 100}) {
    for (const DType dtype : {DType::f32, DType::f64}) {
      expect_found(call("torch-cpu", {"normal", dtype, n}, 7 * n % 250));
    }
  }
}

TEST(Explain, RecoversScaleAndShift) {
  const std::vector<Request> requests = {
      {"normal", DType::f32, 2000, {{"mean", -3.25}, {"std", 0.02}}},
      {"uniform", DType::f32, 2000, {{"low", -0.1}, {"high", 0.7}}},
      {"normal", DType::f16, 2000, {{"std", 0.02}}},
      {"uniform", DType::bf16, 2000, {{"low", -2.0}, {"high", 5.0}}},
      {"normal", DType::f64, 2000, {{"mean", 100.0}, {"std", 0.125}}}};
  for (const char* profile : {"torch-cuda", "torch-cpu", "portable"}) {
    for (const Request& request : requests) {
      EXPECT_EQ(expect_found(call(profile, request, 8)).origin.request.params, request.params);
    }
  }
}

TEST(Explain, RecoversParametersThatAreNotRound) {
  const double bound = 1 / std::sqrt(768.0);
  for (const DType dtype : {DType::f32, DType::f64}) {
    expect_found(call("torch-cuda", {"uniform", dtype, 5000, {{"low", -bound}, {"high", bound}}}));
    expect_found(call("torch-cpu", {"normal", dtype, 5000, {{"std", bound}}}, 5));
    expect_found(call("torch-cuda", {"exponential", dtype, 5000, {{"rate", bound}}}));
  }
}

TEST(Explain, GuessesOrTakesTheParametersOfDiscreteOps) {
  expect_found(call("torch-cuda", {"dropout", DType::f16, 1000, {{"p", 0.1}}}, 12));
  expect_found(call("torch-cuda", {"bernoulli", DType::u8, 1000, {{"p", 0.3}}}, 12));
  expect_found(call("torch-cpu", {"randint", DType::i64, 500, {{"low", 0L}, {"high", 10000L}}}, 3));
  expect_found(call("portable", {"bernoulli", DType::u8, 1000, {{"p", 0.137}}}), {{"p", 0.137}});
  RNGCHECK_EXPECT_REFUSED(search(output_of(call("jax", {"uniform", DType::f32, 9})), {{"q", 1.0}}),
                          "no op in f32 takes q");
}

TEST(Explain, NamesTheDeviceAndTheCommand) {
  const Match match =
      expect_found(call("torch-cuda", {"uniform", DType::f32, 50000}, 8, named_geometry("t4")));
  EXPECT_EQ(match_text(match),
            "torch-cuda uniform, offset 8, 40 SMs x 1024 threads (T4); all 50000 values match");
  EXPECT_EQ(dump_command(match),
            "rngcheck dump --profile torch-cuda --gpu t4 --op uniform --dtype f32 --n 50000 "
            "--seed 1234 --offset 8 --format npy -o replica.npy");
}

TEST(Explain, InfersAGeometryThatItDoesNotKnow) {
  for (const char* op : {"normal", "dropout"}) {
    const Match match = expect_found(call("torch-cuda", {op, DType::f32, 30000}, 4, {3, 1536}));
    EXPECT_EQ(gpu_text(match), "3 SMs x 1536 threads");
  }
}

TEST(Explain, ListsWhatTheValuesCannotTellApart) {
  const Findings findings = search(output_of(call("torch-cuda", {"normal", DType::f32, 100}, 4)));
  ASSERT_EQ(findings.matches.size(), 2);
  EXPECT_EQ(findings.matches[1].origin.profile->name, "paddle-cuda");
  EXPECT_TRUE(findings.matches[0].fits_larger_gpus);
}

TEST(Explain, SaysWhereAMatchEnds) {
  Array data = output_of(call("triton", {"normal", DType::f32, 1000}, 5));
  data.set_value(700, NAN);
  const Findings findings = search(data);
  ASSERT_EQ(findings.matches.size(), 1);
  EXPECT_FALSE(findings.explains_all());
  EXPECT_THAT(match_text(findings.matches[0]), HasSubstr("the match ends at element 700"));
}

TEST(Explain, AllowsForScalingInASecondStep) {
  Array data = output_of(call("torch-cpu", {"normal", DType::f32, 1000}));
  for (int64_t i = 0; i < data.size(); ++i) {
    data.set_value(i, static_cast<float>(data.value(i)) * 0.3F + 0.7F);
  }
  const Findings findings = search(data);
  ASSERT_TRUE(findings.explains_all());
  EXPECT_GT(findings.matches[0].extent.inexact, 0);
  EXPECT_EQ(params_text(findings.matches[0].origin.request.params), "mean=0.7 std=0.3");
}

TEST(Explain, ReadsWidenedBf16AndColumnMajorTensors) {
  Array narrow = output_of(call("torch-cuda", {"normal", DType::bf16, 600}));
  Array wide({"x", DType::f32, {20, 30}});
  for (int64_t i = 0; i < wide.size(); ++i) wide.set_value(i, narrow.value(i));
  const Findings findings = find_origins(transposed(wide), {kSeed, kLastOffset, {}, true});
  ASSERT_TRUE(findings.explains_all());
  EXPECT_TRUE(findings.matches[0].column_major);
  EXPECT_EQ(findings.matches[0].origin.request.dtype, DType::bf16);
}

TEST(Explain, NamesNoOriginForUnrelatedValues) {
  std::ranlux24 engine(1);
  std::normal_distribution<> normal;
  const std::vector<std::function<double()>> makers = {[&] { return normal(engine); },
                                                       [&] { return 100 + normal(engine); },
                                                       [&] { return normal(engine) > 2 ? 1 : 0; },
                                                       [] { return 0; },
                                                       [] { return 1; },
                                                       [] { return NAN; },
                                                       [] { return INFINITY; }};
  for (const DType dtype : {DType::bf16, DType::f32}) {
    for (const int64_t n : {1, 3, 8, 500}) {
      for (const auto& make : makers) {
        Array data({"x", dtype, {n}});
        for (int64_t i = 0; i < n; ++i) data.set_value(i, make());
        const Findings findings = search(data);
        EXPECT_TRUE(findings.matches.empty()) << match_text(findings.matches[0]);
        EXPECT_THAT(findings.searched, ::testing::Not(IsEmpty()));
      }
    }
  }
}

TEST(Explain, SaysWhyTwoArraysDiffer) {
  const Request request = {"uniform", DType::f32, 3000};
  const auto cuda = [](const Request& asked, uint64_t offset = 0, int sm_count = 2) {
    return output_of(call("torch-cuda", asked, offset, {sm_count, 1024}));
  };
  const Array base = cuda(request);
  const auto against = [&](const Array& other) { return kinds_of_causes(base, other); };
  EXPECT_THAT(against(base), ElementsAre("identical"));
  EXPECT_THAT(against(base.slice(0, 10)), ElementsAre("size"));
  EXPECT_THAT(against(cuda(request, 4)), ElementsAre("offset"));
  EXPECT_THAT(against(cuda(request, 0, 1)), ElementsAre("geometry"));
  EXPECT_THAT(against(cuda({"normal", DType::f32, 3000})), ElementsAre("op"));
  EXPECT_THAT(against(cuda({"uniform", DType::f32, 3000, {{"high", 2.0}}})),
              ElementsAre("parameters"));
  EXPECT_THAT(against(output_of(call("torch-cpu", request))), ElementsAre("profile"));

  Array changed = base;
  changed.set_bits(9, base.bits(9) + 1);
  EXPECT_THAT(against(changed), ElementsAre("rounding"));
  changed.set_value(2500, 7);
  EXPECT_THAT(against(changed), ElementsAre("departure"));
  changed.set_value(0, 7);
  EXPECT_THAT(against(changed), ElementsAre("unknown"));
}

TEST(Explain, RendersEachFormat) {
  std::vector<Exhibit> exhibits = {
      {"a<.npy", output_of(call("jax", {"uniform", DType::f32, 9}, 3))}};
  const Explanation found = explain(exhibits, {kSeed, kLastOffset});
  const auto json = nlohmann::json::parse(render_json(found));
  EXPECT_EQ(json["ok"], true);
  EXPECT_EQ(json["arrays"][0]["matches"][0]["offset"], 3);
  EXPECT_THAT(render_junit(found), HasSubstr("failures=\"0\""));

  const Explanation missed = explain(exhibits, {kSeed + 1, kLastOffset});
  EXPECT_THAT(render_text(missed), HasSubstr("jax: uniform f32; at offsets up to 300"));
  EXPECT_THAT(render_junit(missed), HasSubstr("failures=\"1\""));
  RNGCHECK_EXPECT_REFUSED(explain(exhibits, {}), "the seed is missing");
  exhibits[0].array.bytes.clear();
  RNGCHECK_EXPECT_REFUSED(explain(exhibits, {kSeed}), "has no values");
}

}  // namespace
}  // namespace rngcheck::explain
