// A trace's judgements as the results of a report.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "contracts/run/result.hpp"
#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts {

/// What a recording covers, and what it does not.
Result recording_result(const trace::Trace& trace, const std::string& subject);

/// A pass or a skip of `subject`, or else a failure for each finding, whose subject is its line.
std::vector<Result> results_of(const trace::Judgement& judgement, const std::string& subject,
                               Backend backend);

/// Of a trace of one call and its backward pass; none if it draws only once. What `audit_ops` finds
/// in its masks' ops comes under one contract.
std::vector<Result> results_of_call(const trace::Trace& trace, const std::string& subject,
                                    const std::function<std::vector<Result>()>& audit_ops);

}  // namespace rngcheck::contracts
