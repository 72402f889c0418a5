#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

#include "contracts/golden/update.hpp"
#include "contracts/planning/extreme_seeds.hpp"
#include "contracts/run/shrink.hpp"
#include "contracts/run/token.hpp"
#include "contracts/support/files.hpp"
#include "impl/reference/philox.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts {
namespace {

using testing::between;

TEST(ExtremeSeeds, GiveTheWordsThatTheyClaimInEveryLane) {
  std::set<std::pair<int, uint32_t>> covered;
  for (const auto& [rounds, lane, word, seed] : kExtremeSeeds) {
    EXPECT_EQ(
        reference::philox4x32({}, {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)},
                              rounds)[lane],
        word);
    if (rounds == 10 && (word == 0 || word == UINT32_MAX)) covered.emplace(lane, word);
  }
  EXPECT_EQ(covered.size(), 8U);
}

Shapes some_shapes() {
  Shapes shapes{.axes = std::vector<Axis>(*between(1, 4))};
  for (Axis& axis : shapes.axes) {
    if (*between(0, 2) == 0) axis.choices = {*between(1, 9), *between(10, 4096)};
    axis.multiple = *between(1, 16);
    axis.least = *between(1, 20);
    if (*between(0, 1) == 0) axis.most = *between(40, 1000);
  }
  return shapes;
}

TEST(Shapes, SweepsAndShrinkingStayInside) {
  testing::for_all(500, [] {
    const Shapes shapes = some_shapes();
    Trial trial;
    trial.shape = shapes.near(*testing::edgy_size(1 << 23));
    RC_ASSERT(shapes.allows(trial.shape));
    for (const Trial& simpler : simpler_trials(trial, shapes))
      RC_ASSERT(shapes.allows(simpler.shape));
  });
}

TEST(Shrink, FindsTheSmallestOfASizeClassAndDropsWhatDoesNotMatter) {
  const Trial found{
      .shape = {5003}, .seed = 77, .offset = 8, .placement = {.lead = 5, .step = 2}, .workers = 3};
  const Trial smallest = shrink(found, Shapes{}, INFINITY, [](const Trial& trial) {
    return trial.size() > 1000 && trial.size() % 8 == 3 && trial.placement.lead % 2 == 1;
  });
  EXPECT_EQ(to_text(smallest), "shape=1003 seed=0 lead=1");
}

TEST(Shrink, FindsALongThresholdExactlyInFewLongTrials) {
  int long_trials = 0;
  const Trial smallest = shrink({.shape = {2097146}}, Shapes{}, INFINITY, [&](const Trial& trial) {
    long_trials += static_cast<int>(trial.size() > 1 << 16);
    return trial.size() > 540672 && trial.size() % 4 == 2;
  });
  EXPECT_EQ(smallest.size(), 540674);
  EXPECT_LT(long_trials, 100);
}

TEST(Shrink, GetsPastSizesThatPassWhereAFaultComesAndGoes) {
  const Trial smallest = shrink({.shape = {2097146}}, Shapes{}, INFINITY,
                                [](const Trial& trial) { return trial.size() % 64 >= 40; });
  EXPECT_EQ(smallest.size(), 40);
}

TEST(Token, CarriesAnyTextAndRefusesAnyCut) {
  testing::for_all(100, [] {
    const std::string text = *rc::gen::nonEmpty<std::string>();
    Trial trial = parse_trial(split(
        "shape=3x5 subsequence=1 offset=4 gpu=2x512 param.p=0.1 inputs=edges earlier=7,9 part=1+2 "
        "lead=1 step=-2 pad=3 transposed=1 in_place=1 workers=6 test=flip:4 output=1",
        ' '));
    trial.seed = *testing::edgy_u64();
    const std::string token = make_token({{.file = "/k.cu", .compiler_flags = {text, "-O1"}},
                                          "",
                                          {text, "seeds", Backend::cuda},
                                          Effort::quick,
                                          trial});
    const Replay replay = parse_token(token);
    RC_ASSERT(replay.trial == trial);
    RC_ASSERT(replay.job.subject == text);
    RC_ASSERT(replay.spec.compiler_flags == (std::vector<std::string>{text, "-O1"}));
    RC_ASSERT(replay.effort == Effort::quick);
    const int64_t length = *between(0, std::ssize(token) - 1);
    RC_ASSERT_THROWS_AS(parse_token(token.substr(0, length)), InvalidArgument);
  });
}

/// Stands for a user's CUDA kernel on a GPU of some geometry.
class OnAGpu final : public Subject {
 public:
  explicit OnAGpu(GpuGeometry geometry)
      : Subject({.name = "kernel",
                 .backends = {Backend::cpu},
                 .settings = {{{}, geometry}},
                 .bound_to_gpu = true}) {}
  Signature signature(const Trial& trial) const override {
    return {.outputs = {{"out", DType::u8, trial.shape}}};
  }
  void run(State& /*state*/, const Invocation& call) const override {
    std::memset(call.outputs[0].data, info.settings.front().geometry->sm_count, call.trial.size());
  }
};

TEST(GoldenStore, ANewGeometryIsMissingNotChanged) {
  const TemporaryFolder folder;
  const OnAGpu a100(named_geometry("a100"));
  const OnAGpu h100(named_geometry("h100"));
  write_own_cases(folder.path(), record(a100, {}).cases);
  const GoldenStore store(folder.path());
  EXPECT_THAT(missing_trials({a100, Backend::cpu}, store), ::testing::IsEmpty());
  EXPECT_THAT(pinned_trials(h100, store), ::testing::IsEmpty());
  const StoreChanges changes = plan_update(store, record(h100, store));
  EXPECT_FALSE(changes.loses_values());
  EXPECT_EQ(changes.result.size(), 2 * store.own_cases().size());
}

}  // namespace
}  // namespace rngcheck::contracts
