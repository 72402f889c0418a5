#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "contracts/reports/report.hpp"

namespace rngcheck::contracts {
namespace {

std::string attribute(std::string_view name, std::string_view value) {
  return cat(' ', name, "=\"", markup_text(value), '"');
}

/// Jenkins's schema wants `errors` on a suite, and refuses `skipped` on the root.
std::string counts(std::span<const Result> results) {
  return cat(
      attribute("tests", cat(results.size())),
      attribute("failures", cat(std::ranges::count(results, Verdict::fail, &Result::verdict))),
      attribute("errors", "0"));
}

/// JUnit has no known failure. It goes as a skip, since it is no pass.
std::string skips(std::span<const Result> results) {
  return attribute("skipped", cat(std::ranges::count_if(results, [](const Result& result) {
                     return result.verdict == Verdict::skip || result.verdict == Verdict::known;
                   })));
}

/// In milliseconds, as some versions of that schema take no more digits.
std::string duration(double seconds) {
  const int64_t milliseconds = std::llround(seconds * 1000);
  return attribute("time",
                   cat(milliseconds / 1000, '.', cat(1000 + milliseconds % 1000).substr(1)));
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
                        duration(report.seconds), ">\n");
  for (const std::span<const Result> results : report.by_subject()) {
    xml += cat("  <testsuite", attribute("name", results.front().job.subject), counts(results),
               skips(results), ">\n");
    for (const Result& result : results) {
      xml += cat("    <testcase", attribute("classname", result.job.subject),
                 attribute("name", cat(result.job.contract, " on ", result.job.backend)),
                 duration(result.seconds), '>', body_of(result), "</testcase>\n");
    }
    const std::vector<std::string> warnings = report.warnings();
    if (results.data() == report.results.data() && !warnings.empty())
      xml += cat("    <system-err>", markup_text(join(warnings, " ")), "</system-err>\n");
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace rngcheck::contracts
