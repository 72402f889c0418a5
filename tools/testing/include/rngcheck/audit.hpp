// `rngcheck audit` as a C++ call, for any test framework. Link rngcheck::testing.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "rngcheck/audit_options.hpp"
#include "rngcheck/subject.h"

namespace rngcheck {

struct AuditReport {
  /// `nothing_ran` is also for an audit that left too much undecided: exit code 77.
  enum class Outcome { held, broken, nothing_ran };

  Outcome outcome;
  /// As the command prints it, in the `format` of the options.
  std::string text;
};

namespace detail {
AuditReport audit_file(const std::filesystem::path& file, const AuditOptions& options,
                       const std::string& program);
}  // namespace detail

/// Runs in this process, so a crash or hang is the caller's too, and no other process is compared.
/// Throws InvalidArgument for a bad declaration or option.
AuditReport audit(const rngcheck_subject& subject, const AuditOptions& options = {});

#ifdef RNGCHECK_PROGRAM  // The path of the binary, which rngcheck::testing defines.
/// A .cu, .cpp or .c file, or a built .so, in worker processes. Throws InvalidArgument for a bad
/// option, or a file that does not compile or load.
inline AuditReport audit(const std::filesystem::path& file, const AuditOptions& options = {}) {
  return detail::audit_file(file, options, RNGCHECK_PROGRAM);
}
#endif

}  // namespace rngcheck
