// The contracts that a whole program is held to. docs/trace.md says what each allows.
#pragma once

#include <string>
#include <vector>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

inline constexpr const char* kRecording = "recording";
inline constexpr const char* kOps = "ops";
inline constexpr const char* kDiff = "diff";
inline constexpr const char* kResume = "resume";

/// Those four, and the rules'.
std::vector<std::string> contract_names();

/// By each rule. A cause that breaks several is a finding of the first.
std::vector<Judgement> judge(const Trace& trace);

// A file each, in rules/.
Judgement judge_reuse(const Trace& trace);
Judgement judge_recomputation(const Trace& trace);
Judgement judge_workers(const Trace& trace);
Judgement judge_epochs(const Trace& trace);
Judgement judge_ranks(const Trace& trace);
Judgement judge_sampler(const Trace& trace);
Judgement judge_seeded(const Trace& trace);

}  // namespace rngcheck::contracts::trace
