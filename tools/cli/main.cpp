#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "contracts/run/worker.hpp"
#include "contracts/support/memory.hpp"
#include "contracts/support/signals.hpp"
#include "impl/base/names.hpp"
#include "rngcheck/config.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {
namespace {

std::string overview(const std::vector<Verb>& verbs) {
  std::string text =
      "Usage: rngcheck VERB [ARGUMENTS]\n\n"
      "Checks the reproducibility contracts of random-number code on CPU and GPU.\n\n";
  for (const Verb& verb : verbs) {
    text += cat("  ", verb.name, std::string(9 - std::string_view(verb.name).size(), ' '),
                split(verb.summary, '\n').front(), '\n');
  }
  return text +
         "\n`rngcheck VERB --help` has the options and examples; `rngcheck --version` the "
         "version.\n\n"
         "Exit codes: 0 all held, 1 a contract is broken, 2 bad usage or input,\n"
         "3 a fault of rngcheck's own, 77 undecided (no GPU, or too little time or data).\n";
}

int run(const std::vector<std::string>& words) {
  const std::vector<Verb> verbs = {
      list_verb(),     //
      check_verb(),    //
      audit_verb(),    //
      trace_verb(),    //
      replay_verb(),   //
      golden_verb(),   //
      dump_verb(),     //
      explain_verb(),  //
      bench_verb(),    //
  };
  std::vector<std::string> names;
  names.reserve(verbs.size());
  for (const Verb& verb : verbs) names.emplace_back(verb.name);
  if (words.empty()) refuse("a verb is missing: one of ", join(names), "; see `rngcheck --help`");
  const std::string& first = words.front();
  if (first == contracts::kWorkerArgument) {
    contracts::serve(static_cast<int>(parse_integer(words.back(), first, 0, INT32_MAX)));
  }
  contracts::survive_failed_writes();
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    print(first == "--version"
              ? cat("rngcheck ", kVersion, kHasCuda ? " with" : " without", " CUDA\n")
              : overview(verbs));
    return 0;
  }
  const Verb& verb = verbs[detail::index_of_name("verb", first, names)];
  const std::optional<Arguments> arguments =
      parse_arguments(verb, {words.begin() + 1, words.end()});
  if (!arguments) {
    print(help_for(verb));
    return 0;
  }
  verb.starts_children ? contracts::defer_interrupts() : contracts::heed_interrupts_at_once();
  return verb.run(*arguments);
}

/// Or a file that is opened later would get a closed stream's number, and what is printed to it.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int complain(int exit_code, const char* prefix, const char* message) noexcept {
  std::fprintf(stderr, "rngcheck: %s%s\n", prefix, message);
  return exit_code;
}

}  // namespace
}  // namespace rngcheck::cli

int main(int argc, char** argv) {
  using rngcheck::cli::complain;
  rngcheck::cli::hold_closed_streams();
  try {
    return rngcheck::cli::run({argv + 1, argv + argc});
  } catch (const rngcheck::contracts::Interrupted& interrupted) {
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  } catch (const rngcheck::contracts::SubjectFault& error) {
    return complain(1, "", error.what());
  } catch (const rngcheck::InvalidArgument& error) {
    return complain(2, "", error.what());
  } catch (const rngcheck::Unavailable& error) {
    return complain(77, "", error.what());
  } catch (const std::bad_alloc&) {
    return complain(2, "", rngcheck::contracts::out_of_memory().c_str());
  } catch (const std::exception& error) {
    return complain(3, "internal error: ", error.what());
  }
}
