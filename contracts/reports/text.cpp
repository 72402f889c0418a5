#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "contracts/reports/report.hpp"

namespace rngcheck::contracts {
namespace {

std::string padded(std::string text, size_t width) {
  text.resize(std::max(text.size(), width), ' ');
  return text;
}

std::string painted(Verdict verdict, std::string_view text, TextStyle style) {
  constexpr std::array kColours = {"32", "1;31", "33", "35"};
  return style.colour
             ? cat("\033[", kColours.at(static_cast<size_t>(verdict)), 'm', text, "\033[0m")
             : cat(text);
}

std::string label(Verdict verdict, TextStyle style) {
  return painted(verdict, padded(verdict == Verdict::fail ? "FAIL" : to_text(verdict), 6), style);
}

/// Broken at spaces, with each further line indented.
std::string wrapped(const std::string& text, size_t indent) {
  constexpr size_t kWidth = 100;
  std::string lines;
  size_t column = indent;
  for (const std::string& word : split(printable(text), ' ')) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= kWidth;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lines += word;
    column += word.size();
  }
  return lines;
}

std::string indented(const std::string& text, size_t indent) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n" + std::string(indent, ' '));
}

std::string printable_lines(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), printable);
  return join(lines, "\n");
}

std::string heading_of(const Result& result) {
  return printable(
      cat(result.job.subject, result.remark.empty() ? "" : cat(" (", result.remark, ')')));
}

std::string each_result(const Report& report, TextStyle style) {
  std::string text;
  for (const std::span<const Result> results : report.by_subject()) {
    text += cat('\n', heading_of(results.front()), '\n');
    for (const Result& result : results) {
      text += cat("  ", label(result.verdict, style), padded(result.job.contract, 14),
                  padded(to_text(result.job.backend), 11), wrapped(summary_of(result), 33), '\n');
    }
  }
  return text;
}

std::string subject_line(std::span<const Result> results, TextStyle style) {
  std::vector<std::string> parts;
  for (const Verdict verdict : {Verdict::pass, Verdict::skip, Verdict::known, Verdict::fail}) {
    std::set<std::string> contracts;
    for (const Result& result : results) {
      if (result.verdict == verdict) contracts.insert(result.job.contract);
    }
    if (contracts.empty()) continue;
    const auto count = std::ranges::count(results, verdict, &Result::verdict);
    const bool is_named = verdict == Verdict::known || verdict == Verdict::fail;
    parts.push_back(
        painted(verdict,
                is_named ? cat(verdict == Verdict::fail ? "FAIL " : "known ", join(contracts, " "))
                         : cat(count, ' ', verdict),
                style));
  }
  for (const Result& result : results) {
    for (const std::string& note : result.coverage.notes) {
      if (result.job.contract == "agreement" && note.starts_with("within"))
        parts.push_back(printable(cat(result.job.backend, ' ', note)));
    }
  }
  const std::string& subject = results.front().job.subject;
  if (!results.front().remark.empty()) parts.push_back(printable(results.front().remark));
  return cat(padded(printable(subject), 35), ' ', join(parts), '\n');
}

std::string each_subject(const Report& report, TextStyle style) {
  std::string text = "\n";
  for (const std::span<const Result> results : report.by_subject())
    text += subject_line(results, style);

  std::map<std::string, std::vector<std::string>> known;
  std::map<std::string, std::pair<int, std::set<std::string>>> skipped;
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::known)
      known[cat(result.job.contract, ": ", result.reason)].push_back(result.job.subject);
    if (result.verdict != Verdict::skip) continue;
    ++skipped[result.reason].first;
    skipped[result.reason].second.insert(result.job.contract);
  }
  if (!known.empty()) text += "\nKnown:\n";
  for (const auto& [why, subjects] : known) {
    text +=
        cat("  ",
            wrapped(cat(why, " (", subjects.front(),
                        subjects.size() > 1 ? cat(" and ", subjects.size() - 1, " more") : "", ')'),
                    4),
            '\n');
  }
  if (!skipped.empty()) text += "\nSkipped:\n";
  for (const auto& [why, what] : skipped) {
    text += cat("  ", padded(cat(what.first), 6),
                wrapped(cat(why, " (", join(what.second), ')'), 8), '\n');
  }
  return text;
}

std::string failures(const Report& report, TextStyle style) {
  std::string text;
  std::set<std::string> reasons;
  for (const Result& result : report.results) {
    if (result.verdict != Verdict::fail && (result.verdict != Verdict::known || !style.verbose))
      continue;
    // One missing GPU is not a thousand findings.
    if (result.needs_gpu && !reasons.insert(result.reason).second) continue;
    text += cat('\n', label(result.verdict, style), printable(result.job.subject), ": ",
                result.job.contract, " on ", result.job.backend, '\n');
    for (const auto& [name, line] : failure_lines(result)) {
      const bool is_place = std::ranges::count(result.places, name, &trace::Place::role) > 0;
      const std::string shown = is_place                             ? printable(line)
                                : name == "code" || name == "counts" ? indented(line, 15)
                                                                     : wrapped(line, 15);
      text += cat("  ", padded(name + ":", 13), name == "replay" ? line : shown, '\n');
    }
  }
  return text;
}

}  // namespace

std::string render_text(const Report& report, TextStyle style) {
  constexpr size_t kFewSubjects = 3;
  style.verbose |= report.lists_each_result || report.by_subject().size() <= kFewSubjects;
  // The tally ends a report, unless what was undecided has to.
  std::string before_tally;
  std::string after_tally;
  for (const std::string& warning : report.warnings())
    (warning == report.undecided() ? after_tally : before_tally) += printable(warning) + '\n';
  const bool none_ran = report.count(Verdict::skip) == report.results.size();
  return cat(printable_lines(report.store_changes), "rngcheck ", printable(report.title), " (",
             printable(report.conditions), ")\n",
             style.verbose ? each_result(report, style) : each_subject(report, style),
             failures(report, style), '\n', before_tally, none_ran ? "Nothing could run: " : "",
             report.tally(), " in ", rounded(report.seconds), " s\n", after_tally);
}

}  // namespace rngcheck::contracts
