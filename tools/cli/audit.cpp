#include "contracts/laws/registry.hpp"
#include "tools/cli/auditing.hpp"
#include "tools/cli/setting.hpp"

namespace rngcheck::cli {
namespace {

int run(const Arguments& arguments) {
  contracts::AuditRequest request = read_request(arguments);
  request.name = arguments.positional.front();
  if (request.name.empty()) refuse("the kernel's file name is empty");
  return run_and_print(request, arguments);
}

std::string expect_help() {
  std::string help = "the law that the output must follow:";
  for (const contracts::LawForm& form : contracts::all_laws())
    help += cat('\n', usage_of(form), ": ", form.description);
  return help + "\nrounding: input 0, rounded up or down without bias (long form)";
}

}  // namespace

Verb audit_verb() {
  const Options own = {
      {"expect", "LAW", expect_help()},
      {"like", "PROFILE:OP", "hold the kernel to a profile's bits and offset increments"},
      {"param", "NAME=VALUE", "a parameter of that op, if --expect does not give it", true},
      {"subject", "GLOB", "only these subjects of the file", true},
      {"store", "DIR", "also hold it to this golden store"},
      device_option()};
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
              "not support\n\n"
              "A .cu file is compiled with -O2 -std=c++20 -arch=native, unless flags after -- say "
              "otherwise.",
          .options = own + geometry_options() + plan_options() + report_options(),
          .examples =
              "  rngcheck audit examples/sound.cpp --expect uniform\n"
              "  rngcheck audit dropout.cu --expect dropout:0.1 --report audit.html -- -Iinclude\n"
              "  rngcheck audit rand.cu --like torch-cuda:uniform --require-gpu\n",
          .run = run,
          .least_positional = 1,
          .most_positional = 1,
          .passes_words_on = true};
}

}  // namespace rngcheck::cli
