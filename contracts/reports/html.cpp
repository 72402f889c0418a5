#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "contracts/reports/report.hpp"
#include "contracts/reports/timeline.hpp"

namespace rngcheck::contracts {
namespace {

constexpr const char* kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem;
       color: #1c2128; background: #fff; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .25rem .8rem .25rem 0; border-top: 1px solid #d8dee4 }
th, td:not(:last-child) { white-space: nowrap }
td:last-child { width: 100% }
section { border-left: 4px solid #b42318; padding-left: 1rem; margin: 1.5rem 0 }
section.known { border-color: #7a3e9d; color: inherit }
code { font-size: 13px; user-select: all; white-space: pre-wrap }
figure { margin: 1rem 0 } figcaption { font-weight: 600 }
svg { width: 100%; font-size: 12px; overflow: visible } svg text { fill: #57606a }
a { color: inherit } .warning { border-left: 4px solid #7d5a00; padding-left: 1rem }
@media (max-width: 40rem) {
  body { margin: 1rem auto; padding: 0 .6rem } h1 { font-size: 1.3rem } section { padding-left: .6rem }
  tr { display: flex; flex-wrap: wrap; border-top: 1px solid #d8dee4 }
  th, td { border: 0; padding: .15rem .6rem .15rem 0; min-width: 0 }
  td:last-child { flex-basis: 100% } code { font-size: 11px } svg { font-size: 22px }
}
.pass { color: #116329 } .fail { color: #b42318; font-weight: 600 } .skip { color: #7d5a00 } .known { color: #7a3e9d }
)";

std::string chart(const Picture& picture) {
  constexpr double kLeft = 64;
  constexpr double kWidth = 800;
  constexpr double kWidestBar = 60;
  constexpr double kTop = 10;
  constexpr double kHeight = 200;
  if (picture.observed.empty()) return "";
  std::vector<double> all = picture.observed;
  all.insert(all.end(), picture.expected.begin(), picture.expected.end());
  const double low = std::min(0.0, std::ranges::min(all));
  const double high = std::max({0.0, std::ranges::max(all), low + 1e-9});
  const auto y_of = [&](double value) { return kTop + (high - value) / (high - low) * kHeight; };
  const size_t bars = picture.observed.size();
  const double step = std::min(kWidth / static_cast<double>(bars), kWidestBar);
  const auto at = [](double coordinate) { return rounded(coordinate, 5); };
  const auto text = [&](double x, double y, const char* anchor, std::string_view words) {
    return cat("<text x=\"", at(x), "\" y=\"", at(y), "\" text-anchor=\"", anchor, "\">",
               markup_text(words), "</text>");
  };
  const auto box = [&](double x, double y, double width, double height, const char* colour) {
    return cat("<rect x=\"", at(x), "\" y=\"", at(y), "\" width=\"", at(width), "\" height=\"",
               at(height), "\" fill=\"", colour, "\"/>");
  };

  std::string svg = box(kLeft, y_of(0), kWidth, 1, "#8c959f");
  size_t tallest = 0;
  for (size_t i = 0; i < bars; ++i) {
    const double x =
        kLeft + kWidth / 2 + step * (static_cast<double>(i) - static_cast<double>(bars) / 2);
    const double value = picture.observed[i];
    svg += box(x + 0.1 * step, y_of(std::max(value, 0.0)), 0.8 * step,
               std::abs(y_of(value) - y_of(0)), "#3b78c3");
    if (!picture.expected.empty()) svg += box(x, y_of(picture.expected[i]) - 1, step, 2, "#d1242f");
    if (i % ((bars + 7) / 8) == 0)
      svg += text(x + step / 2, kTop + kHeight + 18, "middle",
                  rounded(picture.x[i], picture.expected.empty() ? 9 : 3));
    if (std::abs(value) > std::abs(picture.observed[tallest])) tallest = i;
  }
  for (const double level : {0.0, std::abs(low) > high ? low : high})
    svg += text(kLeft - 8, y_of(level) + 4, "end", rounded(level, 2));
  svg += text(kLeft + kWidth / 2, kTop + kHeight + 38, "middle", picture.x_label);
  const std::string legend = picture.expected.empty()
                                 ? cat("strongest at ", rounded(picture.x[tallest], 9))
                                 : "bars: seen; red marks: expected";
  return cat("<figure><figcaption>", markup_text(picture.title), " (", legend,
             ")</figcaption><svg viewBox=\"0 0 900 255\" role=\"img\">", svg, "</svg></figure>\n");
}

std::string anchor_of(const Report& report, const Result& result) {
  return cat("failure-", &result - report.results.data());
}

std::string failure_section(const Report& report, const Result& result) {
  std::string html = cat("<section id=\"", anchor_of(report, result), '"',
                         result.verdict == Verdict::known ? " class=\"known\"" : "", "><h3>",
                         markup_text(result.job.subject), ": ", result.job.contract, " on ",
                         result.job.backend, "</h3><table>");
  for (const auto& [label, line] : failure_lines(result)) {
    const bool is_code = label == "replay" || label == "input" || label == "code" ||
                         label == "counts" ||
                         std::ranges::count(result.places, label, &trace::Place::role) > 0;
    std::vector<std::string> rows = split(line, '\n');
    for (std::string& row : rows) row = markup_text(row);
    const std::string text = join(rows, "\n");
    html += cat("<tr><th>", label, "</th><td>", is_code ? cat("<code>", text, "</code>") : text,
                "</td></tr>\n");
  }
  return cat(html, "</table>",
             result.failure && result.failure->picture ? chart(*result.failure->picture) : "",
             "</section>\n");
}

std::string verdict_table(const Report& report, std::span<const Result> results) {
  const std::string& subject = results.front().job.subject;
  std::string html = cat("<h3>", markup_text(subject), "</h3>");
  if (!results.front().remark.empty())
    html += cat("<p>", markup_text(results.front().remark), "</p>");
  html +=
      "<table><tr><th>Verdict</th><th>Contract</th><th>Back end</th><th>Coverage or "
      "reason</th></tr>\n";
  for (const Result& result : results) {
    const bool has_section = result.verdict == Verdict::fail || result.verdict == Verdict::known;
    const std::string& name = result.job.contract;
    html +=
        cat("<tr><td class=\"", result.verdict, "\">", result.verdict, "</td><td>",
            has_section ? cat("<a href=\"#", anchor_of(report, result), "\">", name, "</a>") : name,
            "</td><td>", result.job.backend, "</td><td>", markup_text(summary_of(result)),
            "</td></tr>\n");
  }
  return html + "</table>\n";
}

}  // namespace

std::string render_html(const Report& report) {
  const std::string title = markup_text(cat("rngcheck ", report.title));
  std::string html =
      cat("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">",
          R"(<meta name="viewport" content="width=device-width, initial-scale=1"><title>)", title,
          "</title><style>", kStyle, "</style></head><body>\n<h1>", title, "</h1><p><strong>",
          report.tally(), "</strong> in ", rounded(report.seconds), " s (",
          markup_text(report.conditions), ")</p>\n");
  for (const std::string& warning : report.warnings())
    html += cat("<p class=\"warning\">", markup_text(warning), "</p>\n");
  html += "<h2>Verdicts</h2>\n";
  for (const std::span<const Result> results : report.by_subject())
    html += verdict_table(report, results);
  for (const auto& [verdict, heading] :
       {std::pair(Verdict::fail, "Failures"), std::pair(Verdict::known, "Known failures")}) {
    if (report.count(verdict) > 0) html += cat("<h2>", heading, "</h2>\n");
    for (const Result& result : report.results) {
      if (result.verdict == verdict) html += failure_section(report, result);
    }
  }
  for (const Result& result : report.results) {
    if (!result.timelines.empty()) html += cat("<h2>Generators</h2>\n", timeline_legend());
    for (const trace::Timeline& timeline : result.timelines) html += timeline_figure(timeline);
  }
  return html + "</body></html>\n";
}

}  // namespace rngcheck::contracts
