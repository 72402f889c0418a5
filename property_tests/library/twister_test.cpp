// The Mersenne Twisters, and what holds for every profile that is built on them or on a pool.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "impl/reference/libstdcxx.hpp"
#include "impl/reference/mersenne_twister.hpp"
#include "property_tests/library/pool_support.hpp"
#include "property_tests/library/published_engines.hpp"
#include "property_tests/support/buffers.hpp"
#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

constexpr std::array kProfiles = {"torch-cpu", "torch-cpu-2.16", "paddle-cpu", "mxnet-cpu",
                                  "mxnet-cuda"};

template <class Engine, class Standard>
void expect_standard(std::string_view name) {
  const PublishedOutput published = published_output(name);
  Engine engine(published.seed);
  engine.discard(published.n - 1);
  EXPECT_EQ(engine(), published.value) << name;

  engine = Engine(0xFFFFFFFF);
  Standard standard(0xFFFFFFFF);
  for (int skip = 0; skip < 1300; ++skip) {
    engine.discard(skip);
    standard.discard(skip);
    ASSERT_EQ(engine(), standard()) << name << " after skipping " << skip;
  }
}

TEST(Twister, GivesTheStandardsWords) {
  expect_standard<reference::Twister32, std::mt19937>("mt19937");
  expect_standard<reference::Twister64, std::mt19937_64>("mt19937_64");
}

template <class WordType>
struct Repeating {
  using Word = WordType;
  Word word;
  Word operator()() const { return word; }
};

TEST(Twister, CanonicalStaysBelowOneOnTheLargestWords) {
  Repeating<uint32_t> narrow{UINT32_MAX};
  Repeating<uint64_t> wide{UINT64_MAX};
  EXPECT_EQ(reference::canonical<float>(narrow), 1 - 0x1p-24F);
  EXPECT_EQ(reference::canonical<double>(narrow), 1 - 0x1p-53);
  EXPECT_EQ(reference::canonical<float>(wide), 1 - 0x1p-24F);
  EXPECT_EQ(reference::canonical<double>(wide), 1 - 0x1p-53);
}

using Span = std::pair<int64_t, int64_t>;

/// Writes `spans` of a call on `backend`, and expects those elements and then the state of `model`,
/// which makes the whole call on the reference.
void expect_parts(ProfileGenerator& generator, ProfileGenerator& model, const Request& request,
                  const std::vector<Span>& spans, const Execution& execution,
                  Tolerance bound = {}) {
  SCOPED_TRACE(
      cat(generator.profile().name, ':', request.op, ':', request.dtype, " n=", request.n));
  const std::vector<uint64_t> whole = draw(model, request).bits();
  const auto call = generator.begin(request, *execution.backend);
  for (const auto& [first, end] : spans) {
    const uint64_t fill = request.op == "dropout" ? bits_of(request.dtype, 1) : 0x55;
    const Buffer part(*execution.backend, request.dtype, end - first, fill);
    call->write(first, {.out = part.tensor(), .input = part.tensor()}, execution);
    const std::vector<uint64_t> got = part.bits();
    for (int64_t i = first; i < end; ++i) {
      const double found = value_of(request.dtype, got[i - first]);
      const double wanted = value_of(request.dtype, whole[i]);
      const double limit = bound.absolute + bound.ulps * spacing_at(request.dtype, wanted);
      ASSERT_TRUE(got[i - first] == whole[i] || (limit > 0 && std::abs(found - wanted) <= limit))
          << "element " << i << " is " << found << ", not " << wanted;
    }
  }
  call->finish();
  EXPECT_TRUE(generator.save() == model.save());
}

void for_each_op(const auto& visit) {
  for (const char* name : kProfiles) {
    for (const OpInfo& op : find_profile(name).ops) {
      visit(op, *seeded_generator(name, 0x5EED), *seeded_generator(name, 0x5EED));
    }
  }
}

TEST(PooledProfiles, SkippedElementsStillMoveTheState) {
  for_each_op([](const OpInfo& op, ProfileGenerator& generator, ProfileGenerator& model) {
    const auto expect = [&](int64_t n, const std::vector<Span>& spans) {
      expect_parts(generator, model, {op.name, op.dtype, n}, spans,
                   {.backend = Backend::reference});
    };
    expect(5, {});
    expect(1003, {{16, 48}, {640, 704}});
    // The last 16 of torch-cpu's normals come from a group of their own, which these parts cut.
    expect(1003, {{976, 992}});
    expect(1003, {{992, 1003}});
    expect(1003, {{0, 992}, {992, 1003}});
    expect(1024, {{1008, 1024}});
  });
}

TEST(PooledProfiles, PartsMustAscendAndStayInsideTheCall) {
  const Buffer part(Backend::reference, DType::u32, 16);
  const auto generator = seeded_generator("mxnet-cpu", 1);
  const auto call = generator->begin({"bits", DType::u32, 40}, Backend::reference);
  call->write(16, {.out = part.tensor()}, {});
  RNGCHECK_EXPECT_REFUSED(call->write(0, {.out = part.tensor()}, {}), "32 to 40");
  RNGCHECK_EXPECT_REFUSED(call->write(32, {.out = part.tensor()}, {}), "32 to 40");
}

TEST(PooledProfiles, BadInputChangesNothing) {
  for (const char* name : kProfiles) {
    SCOPED_TRACE(name);
    const auto generator = seeded_generator(name, 3);
    draw(*generator, {"normal", DType::f32, 3});
    const std::vector<std::byte> before = generator->save();
    const auto run = [&](const char* op, DType dtype, const Params& params) {
      draw(*generator, {op, dtype, 100, params});
    };
    RNGCHECK_EXPECT_REFUSED(run("uniform", DType::f32, {{"low", 1.0}}), "high must be above low");
    RNGCHECK_EXPECT_REFUSED(run("uniform", DType::f16, {{"high", 1e5}}), "overflows f16");
    RNGCHECK_EXPECT_REFUSED(run("uniform", DType::f32, {{"low", -3e38}, {"high", 3e38}}),
                            "overflows");
    RNGCHECK_EXPECT_REFUSED(run("normal", DType::f64, {{"std", -1.0}}), "not -1");
    RNGCHECK_EXPECT_REFUSED(run("normal", DType::f64, {{"mean", HUGE_VAL}}), "overflows");
    RNGCHECK_EXPECT_REFUSED(generator->seek(4), "has no offset");

    std::vector<std::byte> other = seeded_generator(name, 4)->save();
    RNGCHECK_EXPECT_REFUSED(generator->restore({other.data(), other.size() - 1}), "pass all of");
    other.emplace_back();
    RNGCHECK_EXPECT_REFUSED(generator->restore(other), "pass all of");
    EXPECT_TRUE(generator->save() == before);
  }
}

TEST(PooledProfiles, GpuContinuesTheReferencesStream) {
  RNGCHECK_NEEDS_GPU();
  for_each_op([](const OpInfo& op, ProfileGenerator& generator, ProfileGenerator& model) {
    const Params params = op.name == "uniform" ? Params{{"low", -0.07}, {"high", 1.453}} : Params{};
    const auto expect = [&](int64_t n, const std::vector<Span>& spans, Execution execution) {
      // PyTorch's groups of normals below f64 take nothing from the C library that could differ.
      const bool is_exact = !op.tolerance || (generator.profile().name.starts_with("torch") &&
                                              n >= 16 && op.dtype != DType::f64);
      expect_parts(generator, model, {op.name, op.dtype, n, params}, spans, execution,
                   is_exact ? Tolerance{} : op.tolerance(op.defaults));
    };
    for (const int64_t n : {1, 3, 5, 16, 17, 623, 624, 255, 257, 0, 2049}) {
      expect(n, {{0, n}}, {.backend = Backend::cuda});
    }
    expect(7, {{0, 7}}, {.backend = Backend::reference});
    expect(1501, {{0, 1501}}, {.backend = Backend::cuda, .workers = 1});
    expect(1003, {{976, 992}, {992, 1003}}, {.backend = Backend::cuda});
    expect(700'001, {{16, 2000}, {695'008, 700'001}}, {.backend = Backend::cuda});
  });
}

TEST(PooledProfiles, GpuScalesPaddlesGradientsToTheBit) {
  RNGCHECK_NEEDS_GPU();
  const auto generator = seeded_generator("paddle-cpu", 1);
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    std::vector<uint64_t> gradients;
    for (const double value : {0.3, -1.7, -0.0, double{INFINITY}, double{NAN}})
      gradients.insert(gradients.end(), 2, bits_of(dtype, value));
    gradients.insert(gradients.end(),
                     {1, 1, bits_of(dtype, INFINITY) + 1, bits_of(dtype, INFINITY) + 1});
    std::vector<uint64_t> kept(gradients.size());
    for (size_t i = 0; i < kept.size(); ++i) kept[i] = i % 2;
    for (const Params& params :
         std::vector<Params>{{{"p", 0.3}},
                             {{"p", 1.0}},
                             {{"mode", "downscale_in_infer"}},
                             {{"p", 1.0}, {"mode", "downscale_in_infer"}, {"is_test", 1}}}) {
      const auto on = [&](Backend backend) {
        const Buffer out(backend, dtype, gradients);
        const Buffer mask(backend, DType::u8, kept);
        generator->backward({"dropout", dtype, std::ssize(kept), params},
                            {out.tensor(), out.tensor(), mask.tensor()});
        return out.bits();
      };
      EXPECT_EQ(on(Backend::cuda), on(Backend::reference)) << to_text(dtype);
    }
  }
}

}  // namespace
}  // namespace rngcheck::testing
