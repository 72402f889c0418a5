#include <algorithm>

#include "contracts/reports/escape.hpp"
#include "contracts/reports/report.hpp"

namespace rngcheck::contracts {
namespace {

std::string attribute(std::string_view name, std::string_view value) {
  return cat(' ', name, "=\"", markup_text(value), '"');
}

/// JUnit has no known failure. It goes as a skip, since it is no pass.
std::string counts(std::span<const Result> results) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results, verdict, &Result::verdict);
  };
  return cat(attribute("tests", cat(results.size())),
             attribute("failures", cat(count(Verdict::fail))),
             attribute("skipped", cat(count(Verdict::skip) + count(Verdict::known))));
}

std::string body_of(const Result& result) {
  if (result.verdict == Verdict::pass)
    return cat("<system-out>", markup_text(summary_of(result)), "</system-out>");
  if (result.verdict != Verdict::fail) {
    return cat("<skipped",
               attribute("message", cat(result.verdict == Verdict::known ? "known: " : "",
                                        summary_of(result))),
               "/>");
  }
  std::string details;
  for (const auto& [label, text] : failure_lines(result)) {
    std::vector<std::string> lines = split(text, '\n');
    std::ranges::transform(lines, lines.begin(), markup_text);
    details += cat(label, ": ", join(lines, "\n"), '\n');
  }
  return cat("<failure",
             attribute("message", result.failure ? result.failure->seen : result.reason), '>',
             details, "</failure>");
}

}  // namespace

std::string render_junit(const Report& report) {
  std::string xml = cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites",
                        attribute("name", cat("rngcheck ", report.title)), counts(report.results),
                        attribute("time", std::to_string(report.seconds)), ">\n");
  for (const std::span<const Result> results : report.by_subject()) {
    xml +=
        cat("  <testsuite", attribute("name", results.front().job.subject), counts(results), ">\n");
    for (const Result& result : results) {
      xml += cat("    <testcase", attribute("classname", result.job.subject),
                 attribute("name", cat(result.job.contract, " on ", result.job.backend)),
                 attribute("time", std::to_string(result.seconds)), '>', body_of(result),
                 "</testcase>\n");
    }
    const std::vector<std::string> warnings = report.warnings();
    if (results.data() == report.results.data() && !warnings.empty())
      xml += cat("    <system-err>", markup_text(join(warnings, " ")), "</system-err>\n");
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace rngcheck::contracts
