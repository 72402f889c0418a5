#include "contracts/reports/report.hpp"

#include "impl/base/names.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rngcheck::contracts {

size_t Report::count(Verdict verdict) const {
  return std::ranges::count(results, verdict, &Result::verdict);
}

int Report::exit_code() const {
  if (count(Verdict::fail) > 0) return 1;
  if (!failed_command.empty()) return 2;
  const bool lacks_evidence = std::ranges::count(results, true, &Result::withholds_ok) > 0;
  return lacks_evidence || count(Verdict::skip) == results.size() ? 77 : 0;
}

std::string Report::undecided() const {
  if (exit_code() != 77) return "";
  const bool none_ran = count(Verdict::skip) == results.size();
  const bool has_needed = std::ranges::count(results, true, &Result::withholds_ok) > 0;
  std::set<std::string> subjects;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> contracts_by_why;
  for (const Result& result : results) {
    if (has_needed ? !result.withholds_ok : !(none_ran && result.is_undecided)) continue;
    subjects.insert(result.job.subject);
    std::vector<std::string>& contracts = contracts_by_why[{result.reason, result.remedy}];
    if (std::ranges::count(contracts, result.job.contract) == 0)
      contracts.push_back(result.job.contract);
  }
  if (subjects.empty()) return "";
  std::string text = "Undecided";
  if (by_subject().size() > 1) {
    text += cat(" for ", *subjects.begin(),
                subjects.size() > 1 ? cat(" and ", subjects.size() - 1, " more") : "");
  }
  text += ':';
  for (const auto& [why, contracts] : contracts_by_why) {
    text += cat(' ', join(contracts), " (", why.first, ").",
                why.second.empty() ? "" : cat(" For a verdict, ", why.second, '.'));
  }
  return text;
}

std::vector<std::string> Report::warnings() const {
  std::vector<std::string> all(unmatched_known.size());
  std::ranges::transform(unmatched_known, all.begin(), [](const std::string& line) {
    return cat("This known failure matches no subject: ", line);
  });
  if (!failed_command.empty()) all.push_back(cat("The command failed with ", failed_command, '.'));
  if (const std::string text = undecided(); !text.empty()) all.push_back(text);
  return all;
}

std::string Report::tally() const {
  const size_t known = count(Verdict::known);
  return cat(count(Verdict::pass), " passed, ", count(Verdict::fail), " failed, ",
             count(Verdict::skip), " skipped", known > 0 ? cat(", ", known, " known") : "");
}

std::vector<std::span<const Result>> Report::by_subject() const {
  std::vector<std::span<const Result>> groups;
  for (auto first = results.begin(); first != results.end();) {
    const auto end = std::find_if(first, results.end(), [&](const Result& other) {
      return other.job.subject != first->job.subject;
    });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

std::vector<std::pair<std::string, std::string>> failure_lines(const Result& result) {
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) lines.emplace_back(label, text);
  };
  add(result.verdict == Verdict::known ? "known" : "why", result.reason);
  if (result.trial) add("input", cat("n=", result.trial->size(), ' ', *result.trial));
  if (result.failure) {
    add("seen", result.failure->seen);
    add("counts", result.failure->counts);
    for (const trace::Place& place : result.places)
      lines.emplace_back(place.role,
                         cat(place.line, place.detail.empty() ? "" : "  ", place.detail));
    if (result.verdict == Verdict::fail) add("usual cause", result.failure->cause);
    if (result.verdict == Verdict::fail) add("fix", result.fix);
    if (result.verdict == Verdict::fail) add("code", result.failure->code);
  }
  if (!result.token.empty()) add("replay", cat("rngcheck replay ", result.token));
  return lines;
}

std::string summary_of(const Result& result) {
  if (result.verdict == Verdict::skip && result.is_undecided && !result.needs_gpu)
    return cat("undecided: ", result.reason);
  if (!result.reason.empty()) return result.reason;
  if (!result.failure) return to_text(result.coverage);
  if (result.trial) return cat("at n = ", result.trial->size());
  return result.fix.empty() ? "" : result.failure->cause;
}

std::string parse_format(std::string_view typed) {
  const std::vector<std::string> formats = {"text", "json", "junit", "html"};
  return formats[detail::index_of_name("format", typed, formats)];
}

std::string render(const Report& report, std::string_view typed_format, TextStyle style) {
  const std::string format = parse_format(typed_format);
  if (format == "json") return render_json(report);
  if (format == "junit") return render_junit(report);
  return format == "html" ? render_html(report) : render_text(report, style);
}

}  // namespace rngcheck::contracts
