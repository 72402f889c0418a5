#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contracts/model/contract.hpp"
#include "contracts/trace/finding.hpp"

namespace rngcheck::contracts {

/// One contract on one back end of one subject.
struct Job {
  std::string subject;
  std::string contract;
  Backend backend = Backend::reference;

  bool operator==(const Job&) const = default;
};

enum class Verdict { pass, fail, skip, known };

inline constexpr const char* kOutOfTime = "the time budget ran out";

struct Coverage {
  /// Those that were decided, and their least and greatest number of elements.
  int64_t trials = 0;
  int64_t smallest = 0;
  int64_t largest = 0;
  /// How many values they judged, for the contracts whose power lies in that.
  int64_t values = 0;
  /// How many were not, by reason.
  std::map<std::string, int64_t> not_covered;
  std::set<std::string> notes;

  /// `why_not` is empty for a trial that was decided.
  void count(const Trial& trial, const std::string& why_not);
};

struct Result {
  Job job;
  Verdict verdict = Verdict::skip;
  /// Why it is a skip or known, or why a skip or a pass counts as a failure.
  std::string reason;
  bool needs_gpu = false;
  Coverage coverage;
  std::optional<Failure> failure;
  /// The smallest failing input.
  std::optional<Trial> trial;
  /// For `replay`.
  std::string token;
  double seconds = 0;
  /// What a reader should know of its subject.
  std::string remark;
  /// A skip of a contract that applies.
  bool is_undecided = false;
  /// How to get a verdict, if there is a way.
  std::string remedy;
  /// It is undecided, and that keeps the audit from being ok.
  bool withholds_ok = false;
  /// In its calls, and in the waits for its work on the device.
  double seconds_in_subject = 0;
  /// A pass holds only if this comes out the same later. No result of `run_jobs` has one.
  std::optional<Reading> reading;
  /// For a finding in a trace: its lines in the user's code, and what to do.
  std::vector<trace::Place> places;
  std::string fix;
  /// For a trace's recording.
  std::vector<trace::Timeline> timelines;
};

std::string to_text(Verdict verdict);
std::string to_text(const Coverage& coverage);

}  // namespace rngcheck::contracts
