#include "contracts/reports/report.hpp"

#include <algorithm>

namespace rngcheck::contracts {

size_t Report::count(Verdict verdict) const {
  return std::ranges::count(results, verdict, &Result::verdict);
}

int Report::exit_code() const {
  if (count(Verdict::fail) > 0) return 1;
  return count(Verdict::skip) == results.size() ? 77 : 0;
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
    if (result.verdict == Verdict::fail) add("usual cause", result.failure->cause);
    if (result.verdict == Verdict::fail) add("code", result.failure->code);
  }
  if (!result.token.empty()) add("replay", cat("rngcheck replay ", result.token));
  return lines;
}

std::string summary_of(const Result& result) {
  if (!result.reason.empty()) return result.reason;
  if (!result.failure) return to_text(result.coverage);
  return result.trial ? cat("at n = ", result.trial->size()) : "";
}

void validate_format(std::string_view format) {
  const std::vector<std::string> formats = {"text", "json", "junit", "html"};
  if (std::ranges::count(formats, format) == 0) refuse_unknown("format", format, formats);
}

std::string render(const Report& report, std::string_view format, TextStyle style) {
  validate_format(format);
  if (format == "json") return render_json(report);
  if (format == "junit") return render_junit(report);
  return format == "html" ? render_html(report) : render_text(report, style);
}

}  // namespace rngcheck::contracts
