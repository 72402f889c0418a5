#include "contracts/subjects/expectations.hpp"
#include "tools/cli/session.hpp"

namespace rngcheck::cli {
namespace {

int run(const Arguments& arguments) {
  const contracts::LoadSpec spec{.file = arguments.positional.front(),
                                 .compiler_flags = arguments.passed_on,
                                 .expect = arguments.text("expect"),
                                 .like = arguments.text("like"),
                                 .setting = {read_params(arguments), read_geometry(arguments)}};
  if (spec.is_builtin()) refuse("the kernel's file name is empty");
  if (!spec.expect.empty()) contracts::parse_law(spec.expect);
  if (spec.like.empty() && spec.setting != contracts::Setting{}) {
    refuse("--param and the GPU's geometry are for the profile of --like; give that too");
  }
  Session session(arguments, cat("audit ", spec.file), contracts::Effort::standard);
  try {
    contracts::Supervisor& supervisor = session.load(spec);
    return session.finish(
        supervisor.run(session.jobs_for(session.subjects_matching(arguments.all("subject")))));
  } catch (const Unavailable& reason) {
    return session.finish_unloaded(spec.file, reason);
  }
}

}  // namespace

Verb audit_verb() {
  const Options own = {
      {"expect", "LAW",
       "uniform[:LOW:HIGH], normal[:MEAN:STD], exponential[:RATE], bernoulli:P, dropout:P, "
       "randint:LOW:HIGH, truncated-normal[:MEAN:STD:LOW:HIGH] or bits"},
      {"like", "PROFILE:OP", "hold the kernel to a profile's bits and offset increments"},
      {"param", "NAME=VALUE", "a parameter of that op, if --expect does not give it", true},
      {"subject", "GLOB", "only these subjects of the file", true},
      {"store", "DIR", "also hold it to this golden store"}};
  return {.name = "audit",
          .usage = "FILE [OPTIONS] [-- COMPILER FLAGS]",
          .summary =
              "Audit your own kernel: a .cu, .cpp or .c file, or a built .so.\n"
              "The file uses rngcheck/subject.h, or just defines:\n\n"
              "  extern \"C\" uint64_t rngcheck_reserve(int64_t n);  // how far a call advances "
              "the offset\n"
              "  extern \"C\" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t "
              "offset,\n"
              "                                   void* stream);   // 0, or 77 for an n it does "
              "not support",
          .options = own + geometry_options() + plan_options() + report_options(),
          .examples =
              "  rngcheck audit examples/sound.cpp --expect uniform\n"
              "  rngcheck audit dropout.cu --expect dropout:0.1 --report audit.html -- -Iinclude\n"
              "  rngcheck audit rand.cu --like torch-cuda:uniform --require-gpu\n",
          .run = run,
          .least_positional = 1,
          .most_positional = 1,
          .takes_compiler_flags = true};
}

}  // namespace rngcheck::cli
