// Laws, ops and experiments are each defined once, and one that is not handled is an error.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/run/token.hpp"
#include "contracts/subjects/profile_subject.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/sha256.hpp"
#include "impl/profiles/op_definition.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::contracts {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Fp8, HasTheValuesOfItsSpecification) {
  EXPECT_EQ(value_of(DType::f8e4m3, 0x7E), 448);
  EXPECT_EQ(value_of(DType::f8e4m3, 0x81), -0x1p-9);
  EXPECT_TRUE(std::isnan(value_of(DType::f8e4m3, 0x7F)));
  EXPECT_EQ(value_of(DType::f8e5m2, 0x7B), 57344);
  EXPECT_EQ(value_of(DType::f8e5m2, 0x01), 0x1p-16);
  EXPECT_TRUE(std::isinf(value_of(DType::f8e5m2, 0x7C)));
  for (const DType dtype : {DType::f8e4m3, DType::f8e5m2}) {
    for (uint64_t bits = 0; bits < 256; ++bits) {
      if (std::isnan(value_of(dtype, bits))) continue;
      EXPECT_EQ(bits_of(dtype, value_of(dtype, bits)), bits);
    }
  }
}

TEST(Laws, EachIsInTheManualAsItIsWritten) {
  const std::string manual = read_file(RNGCHECK_SOURCE_DIR "/docs/audit.md");
  for (const LawForm& form : all_laws())
    EXPECT_THAT(manual, HasSubstr(cat('`', usage_of(form), '`')));
}

TEST(Laws, ValuesThatGiveNoDistributionAreRefused) {
  const std::vector<std::pair<const char*, const char*>> refusals = {
      {"unifrom", "did you mean 'uniform'"},
      {"uniform:1", "must have the form uniform:low:high"},
      {"uniform:1:1", "is empty"},
      {"uniform:0:inf", "high must be finite"},
      {"normal:0:0", "std must be above 0"},
      {"exponential:-1", "rate must be above 0"},
      {"truncated-normal:0:1:inf:-inf", "is empty"},
      {"bernoulli", "must have the form bernoulli:p"},
      {"dropout:1.5", "p must be in [0, 1]"},
      {"randint:0:2.5", "high"},
      {"bits:8", "must have the form bits"}};
  for (const auto& refusal : refusals)
    RNGCHECK_EXPECT_REFUSED(parse_law(refusal.first), refusal.second);
  RNGCHECK_EXPECT_REFUSED(declare_law("bits", DType::f32), "for integers, not f32");
}

TEST(Experiments, EachBelongsToAContractAndReadsBack) {
  for (const ExperimentWord& row : experiment_words()) {
    const Experiment experiment{row.kind, 7};
    EXPECT_EQ(parse_experiment(to_text(experiment)), experiment);
    const auto runs_it = [&](const Contract& contract) {
      return std::ranges::count(contract.experiments, row.kind) > 0;
    };
    EXPECT_EQ(std::ranges::any_of(all_contracts(), runs_it), row.kind != Experiment::Kind::usual)
        << row.word;
  }
}

TEST(Experiments, ATokenWithAMistypedOrMisplacedOneIsRefused) {
  const auto token = [](const char* contract, const char* experiment) {
    const std::string body =
        cat("r1,portable:bits:u32,", contract, ",cpu,shape=64,seed=0,test=", experiment);
    return cat(body, ',', sha256(std::as_bytes(std::span(body))).substr(0, 4));
  };
  EXPECT_EQ(parse_token(token("seeds", "flip:4")).trial.experiment,
            (Experiment{Experiment::Kind::flip, 4}));
  RNGCHECK_EXPECT_REFUSED(parse_token(token("seeds", "flop:4")), "did you mean 'flip'");
  RNGCHECK_EXPECT_REFUSED(parse_token(token("determinism", "flip:4")),
                          "determinism has no experiment 'flip'; it has process, threads");
  RNGCHECK_EXPECT_REFUSED(parse_token(token("memory", "split")), "memory has no experiment");
}

TEST(Ops, AProfileRefusesOneThatItHasNoRuleFor) {
  for (Profile profile : profiles()) {
    OpInfo unknown = profile.ops.back();
    unknown.name = "cauchy";
    unknown.definition = nullptr;
    profile.ops.push_back(unknown);
    const auto generator = profile.make_generator({named_geometry("a100")});
    EXPECT_THAT([&] { generator->begin({unknown.name, unknown.dtype, 4}, Backend::reference); },
                ::testing::ThrowsMessage<Error>(HasSubstr("cauchy")))
        << profile.name;
  }
}

TEST(Ops, EachStatesALawThatAnAuditKnows) {
  for (const Profile& profile : profiles()) {
    for (const OpInfo& op : profile.ops) {
      ASSERT_NE(op.definition, nullptr) << profile.name << ' ' << op.name;
      if (op.definition->law == nullptr) continue;
      EXPECT_EQ(make_profile_subject(profile, op)->expectation({})->name, op.definition->law);
    }
  }
}

/// An op that is not elementwise: its input has a row of weights for each element of its output.
const detail::OpDefinition& choice_op() {
  const auto rows = [](const detail::Extents& out, const Params& params) {
    return detail::Extents{element_count(out), integer_param(params, "classes")};
  };
  static const detail::OpDefinition op{.name = "choice",
                                       .law = nullptr,
                                       .inputs = {{"weights", &Operands::input, DType::f32, rows}}};
  return op;
}

TEST(Ops, AnOperandMayHaveAShapeOfItsOwn) {
  const OpInfo op{.name = "choice",
                  .dtype = DType::i64,
                  .defaults = {{"classes", 3}},
                  .backends = {Backend::reference},
                  .definition = &choice_op()};
  const Profile profile{.name = "toy", .ops = {op}};
  const Signature signature = make_profile_subject(profile, op)->signature({.shape = {5}});
  ASSERT_EQ(signature.inputs.size(), 1U);
  EXPECT_THAT(signature.inputs[0].shape, ElementsAre(5, 3));

  Array out(signature.outputs.at(0));
  Array weights(signature.inputs[0]);
  const auto validate = [&](const Params& params, const Operands& operands) {
    detail::validate_operands(op, {op.name, op.dtype, 5, params}, operands);
  };
  validate({}, {out.tensor(), weights.tensor()});
  RNGCHECK_EXPECT_REFUSED(validate({{"classes", 4}}, {out.tensor(), weights.tensor()}),
                          "the weights must have the shape [5, 4]");
  RNGCHECK_EXPECT_REFUSED(validate({}, {out.tensor()}), "needs an input");
  RNGCHECK_EXPECT_REFUSED(validate({}, {out.tensor(), weights.tensor(), out.tensor()}),
                          "makes no mask");
}

}  // namespace
}  // namespace rngcheck::contracts
