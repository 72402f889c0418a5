#include "rngcheck/audit.hpp"
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "contracts/audit.hpp"
#include "contracts/subjects/kernel_subject.hpp"

namespace rngcheck {
namespace {

using namespace contracts;

template <class Entry>
std::vector<Entry> copy_of(const Entry* first, int32_t count) {
  if (count < 0 || (count > 0 && first == nullptr))
    refuse("the subject has a null array or a negative count: ", count);
  return {first, first + count};
}

KernelDeclaration declaration_of(const rngcheck_subject& c) {
  if (c.name == nullptr || *c.name == '\0') refuse("the subject has no name");
  return {c, c.name, copy_of(c.axes, c.axis_count), copy_of(c.inputs, c.input_count),
          copy_of(c.outputs, c.output_count)};
}

AuditReport run(AuditRequest request) {
  request.spelling = {.prefix = ".",
                      .before_value = " = ",
                      .exceptions = {{"quick", ".effort = AuditEffort::quick"},
                                     {"thorough", ".effort = AuditEffort::thorough"},
                                     {"forced_update", ".update with .force"}}};
  const Report report = contracts::audit(request);
  using enum AuditReport::Outcome;
  const auto otherwise = report.exit_code() == 0 ? held : nothing_ran;
  return {report.count(Verdict::fail) > 0 ? broken : otherwise,
          render(report, request.options.format)};
}

}  // namespace

AuditReport detail::audit_file(const std::filesystem::path& file, const AuditOptions& options,
                               const std::string& program) {
  if (file.empty()) refuse("the kernel's file name is empty");
  return run({.name = file.string(), .program = program, .options = options});
}

AuditReport audit(const rngcheck_subject& subject, const AuditOptions& options) {
  const KernelDeclaration declared = declaration_of(subject);
  const auto make = [&](const LoadSpec& spec) { return make_kernel_subject(declared, spec); };
  return run({.name = declared.name, .make_subject = make, .options = options});
}

}  // namespace rngcheck
