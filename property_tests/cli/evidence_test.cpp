// What the command says when a pass would not be evidence.
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <utility>

#include "property_tests/cli/verdicts.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// C, which compiles fastest. Each test picks a subject.
constexpr const char* kKernels = R"(
#include <rngcheck/subject.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9, z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}
static int from(const rngcheck_call* c, uint64_t seed, uint64_t at) {
  for (int64_t i = 0; i < c->n; ++i)
    ((float*)c->outputs[0].data)[i] = (mix(mix(seed + 1) ^ mix(at + i + 7)) >> 40) * 0x1p-24f;
  return 0;
}
static int fill(const rngcheck_call* c) { return from(c, c->position.seed, c->position.offset); }
static int tiles(const rngcheck_call* c) { return c->n % 768 ? 77 : fill(c); }
static int never(const rngcheck_call* c) { return 77; }
static int crashes_later(const rngcheck_call* c) { if (c->n > 2000) abort(); return fill(c); }
static uint64_t each(const rngcheck_call* c) { return c->n; }
static uint64_t half(const rngcheck_call* c) { return c->n / 2; }
static uint64_t hangs(const rngcheck_call* c) { while (c->n > 100) pause(); return c->n; }
static void* create(uint64_t seed, uint64_t part) { return memcpy(calloc(2, 8), &seed, 8); }
static size_t save_hangs(const void* state, void* bytes, size_t room) { return pause(); }
static int restore(void* state, const void* bytes, size_t size) { return 0; }
static int stateful(const rngcheck_call* c) {
  uint64_t* state = c->state;
  return from(c, state[0], (state[1] += c->n) - c->n);
}
static const rngcheck_state_type stuck = {create, free, save_hangs, restore};
static const rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
#define OUT .outputs = &out, .output_count = 1
static const rngcheck_subject all[] = {
    {.name = "sound", OUT, .fill = fill, .reserve = each},
    {.name = "short", OUT, .fill = fill, .reserve = half},
    {.name = "tiles", OUT, .fill = tiles, .reserve = each},
    {.name = "never", OUT, .fill = never, .reserve = each},
    {.name = "short-and-crashes", OUT, .fill = crashes_later, .reserve = half},
    {.name = "reserve-hangs", OUT, .fill = fill, .reserve = hangs},
    {.name = "save-hangs", OUT, .fill = stateful, .state = &stuck},
    {.name = "splits-far-out", OUT, .fill = fill, .reserve = each, .promises = RNGCHECK_ANY_ALIGNMENT,
     .split_multiple = 1 << 30}};
RNGCHECK_EXPORT(all)
)";

class Evidence : public ::testing::Test {
 protected:
  Ran audit(const std::string& subject, const Words& options) const {
    return rngcheck(Words{"audit", file, "--quick", "--subject", subject} + options);
  }

  Scratch scratch;
  std::string file = scratch.write("kernels.c", kKernels);
};

std::string last_line(const std::string& text) {
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

TEST_F(Evidence, ABudgetTooShortToSeeIsUndecidedAndSaysHowToGetAVerdict) {
  const Ran ran = audit("short", {"--budget", "1e-6"});
  EXPECT_EQ(ran.exit_code, 77) << ran.out;
  EXPECT_THAT(last_line(ran.out), StartsWith("Undecided: "));
  EXPECT_THAT(last_line(ran.out), HasSubstr("disjoint, independent, seeds"));
  EXPECT_THAT(last_line(ran.out), HasSubstr("give a larger --budget"));
  EXPECT_EQ(audit("short", {"--budget", "1e-6", "--require", "disjoint"}).exit_code, 1);
}

TEST_F(Evidence, UpdatePinsTheNearestSizesOrRefuses) {
  const Words store = {"--store", scratch.path("store")};
  const Ran pinned = rngcheck(Words{"golden", "update", file, "tiles"} + store);
  EXPECT_THAT(pinned.out, HasSubstr("shape=768 "));
  EXPECT_THAT(pinned.out, HasSubstr("shape=69888 "));
  EXPECT_EQ(rngcheck(Words{"golden", "diff", file, "tiles"} + store).exit_code, 0);
  EXPECT_EQ(audit("tiles", store + Words{"--require", "golden,width,seeds"}).exit_code, 0);
  expect_refused(Words{"golden", "update", file, "never"} + store, "cannot pin never");
}

TEST_F(Evidence, AKnownFailureHidesNoCrashBehindIt) {
  const Words options = {"--contract", "disjoint", "--known", scratch.write("known", "disjoint\n")};
  EXPECT_EQ(audit("short", options).exit_code, 0);
  const Ran ran = audit("short-and-crashes", options);
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("SIGABRT"));
}

TEST_F(Evidence, ALineOfKnownFailuresForNoSubjectIsReported) {
  const std::string known = scratch.write("known", "short disjoint\nshrot seeds\n");
  const Ran ran = audit("sound", {"--contract", "restore", "--known", known});
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.out, HasSubstr("matches no subject: " + known + ":2: shrot seeds"));
  EXPECT_THAT(ran.out, Not(HasSubstr("short disjoint")));
  EXPECT_THAT(ran.out, HasSubstr("the state is ours"));
}

TEST_F(Evidence, ACallbackThatHangsFailsAsACallWould) {
  for (const auto& [subject, contract] :
       {std::pair("reserve-hangs", "offset"), std::pair("save-hangs", "restore")}) {
    const Ran ran = audit(subject, {"--contract", contract, "--timeout", "0.3"});
    EXPECT_EQ(ran.exit_code, 1);
    EXPECT_THAT(ran.out, HasSubstr("it hung"));
    EXPECT_THAT(ran.out, HasSubstr("input:"));
  }
}

TEST_F(Evidence, ACallbackThatThrowsFailsAsACallWould) {
  const std::string throwing = scratch.write("throwing.cpp", R"(
#include <rngcheck/subject.h>
template <int Which> void step(int now) { if (Which == now) throw 1; }
template <int Which> constexpr rngcheck_state_type kState = {
    [](uint64_t, uint64_t) -> void* { return step<Which>(0), new int(); },
    [](void* state) { delete static_cast<int*>(state), step<Which>(1); },
    [](const void*, void*, size_t) -> size_t { return step<Which>(2), 0; },
    [](void*, const void*, size_t) { return step<Which>(3), 0; }};
int fill(const rngcheck_call*) { return 0; }
constexpr rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32};
#define OUT .outputs = &out, .output_count = 1, .fill = fill
constexpr rngcheck_subject all[] = {
    {.name = "a", OUT, .state = &kState<0>}, {.name = "b", OUT, .state = &kState<1>},
    {.name = "c", OUT, .state = &kState<2>}, {.name = "d", OUT, .state = &kState<3>},
    {.name = "e", OUT, .reserve = [](const rngcheck_call*) -> uint64_t { throw 1; }},
    {.name = "f", OUT, .state = &kState<4>, .make_inputs = [](const rngcheck_call*) { throw 1; }}};
RNGCHECK_EXPORT(all)
)");
  const Verdicts verdicts = verdicts_of({"audit", throwing, "--quick", "--contract", "restore"});
  EXPECT_EQ(verdicts.exit_code, 1);
  for (const char* name : {"create", "destroy", "save", "restore", "reserve", "make_inputs"})
    EXPECT_THAT(verdicts.failures, ::testing::ContainsRegex(cat('`', name, "`[^\"]* threw")));
}

TEST_F(Evidence, APromiseThatNoTrialCanCheckIsNamed) {
  const Ran ran = audit("splits-far-out", {"--contract", "invariance"});
  EXPECT_EQ(ran.exit_code, 77);
  EXPECT_THAT(last_line(ran.out), HasSubstr("promise of splitting"));
}

TEST_F(Evidence, ThePageOpensWithLinkedVerdictsAndItsPictureHasManyBars) {
  const std::string page = audit("short", {"--contract", "disjoint", "--format", "html"}).out;
  EXPECT_LT(page.find("href=\"#failure-0\""), page.find("id=\"failure-0\""));
  EXPECT_NE(page.find("id=\"failure-0\""), std::string::npos);
  EXPECT_GT(std::ranges::count(split(page, '<'), "rect",
                               [](const std::string& tag) { return tag.substr(0, 4); }),
            32);
}

}  // namespace
}  // namespace rngcheck::testing
