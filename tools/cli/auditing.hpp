// From a verb's arguments to a request for the front door, and from its report to the terminal.
#pragma once

#include <functional>

#include "contracts/audit.hpp"
#include "tools/cli/verb.hpp"

namespace rngcheck::cli {

/// --format, --require-gpu, --timeout and the like.
Option device_option();
Options report_options();
/// --contract, --thorough, --budget and the like.
Options plan_options();

/// Each of the verb's options that has the name of one in AuditOptions sets that.
contracts::AuditRequest read_request(const Arguments& arguments);

/// Prints the report to that descriptor, writes its page and returns its exit code.
int make_and_print(const std::function<contracts::Report()>& make, const Arguments& arguments,
                   int descriptor);

/// Runs the audit, prints its report and returns the exit code.
int run_and_print(const contracts::AuditRequest& request, const Arguments& arguments);

}  // namespace rngcheck::cli
