#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/run/globs.hpp"
#include "contracts/subjects/builtin.hpp"
#include "rngcheck/cuda.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

std::string row(std::string name, size_t width, std::string_view rest) {
  name.resize(std::max(name.size() + 1, width), ' ');
  return cat("  ", name, rest, '\n');
}

std::string subject_row(const Subject& subject) {
  const SubjectInfo& info = subject.info;
  std::vector<std::string> facts = {join(info.backends, " ")};
  if (const auto bound = subject.tolerance(info.settings.front()))
    facts.push_back(cat("within ", describe(*bound)));
  std::vector<std::string> flawed(info.flaws.size());
  std::ranges::transform(info.flaws, flawed.begin(), &Flaw::contract);
  if (!flawed.empty()) facts.push_back(cat("known: ", join(flawed, " ")));
  if (!info.remark.empty()) facts.push_back(info.remark);
  return row(info.name, 36, join(facts, "; "));
}

int run(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const auto& subject : builtin_subjects()) names.push_back(subject->info.name);
  names = select_names(names, arguments.positional);
  std::string text = "Subjects:\n";
  for (const auto& subject : builtin_subjects()) {
    if (std::ranges::count(names, subject->info.name) > 0) text += subject_row(*subject);
  }
  if (arguments.positional.empty()) {
    text += "\nProfiles:\n";
    for (const Profile& profile : profiles()) text += row(profile.name, 17, profile.summary);
    const auto no_gpu = cuda::why_unavailable();
    text += cat("\nBack ends:\n", row("reference", 15, "plain scalar code"),
                row("cpu", 15, "SIMD and threads"),
                row("cuda", 15, no_gpu ? cat("unavailable (", *no_gpu, ')') : cuda::device_name(0)),
                "\nContracts:\n");
    for (const Contract& contract : all_contracts())
      text += row(contract.name, 15, contract.holds_when);
  }
  print(text);
  return 0;
}

}  // namespace

Verb list_verb() {
  return {.name = "list",
          .usage = "[GLOB...]",
          .summary = "Show the built-in subjects, the profiles, the back ends and the contracts.",
          .examples =
              "  rngcheck list\n"
              "  rngcheck list 'torch-*:dropout:*'\n",
          .run = run,
          .most_positional = SIZE_MAX,
          .starts_children = false};
}

}  // namespace rngcheck::cli
