#include "contracts/reports/timeline.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "contracts/reports/escape.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

struct Shade {
  char cell;
  const char* colour;
  const char* meaning;
};

constexpr std::array<Shade, 3> kShades = {{
    {trace::Timeline::kDrawn, "#3b78c3", "drawn once"},
    {trace::Timeline::kRepeated, "#bf8700", "overlap that is no fault"},
    {trace::Timeline::kAtFault, "#d1242f", "overlap or draw of a finding"},
}};

constexpr size_t kLeft = 80;
constexpr size_t kTop = 8;
constexpr size_t kCellWidth = 5;
constexpr size_t kCellHeight = 4;

std::string label(size_t x, size_t y, const char* anchor, const std::string& words) {
  return cat("<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\">", words, "</text>");
}

}  // namespace

std::string timeline_legend() {
  std::string html =
      "<p>Time runs across, and a generator's streams run down, one after another. Marks at one "
      "height are the same numbers.";
  for (const Shade& shade : kShades)
    html += cat(" <span style=\"color: ", shade.colour, "\">&#9632;</span>&nbsp;", shade.meaning);
  return html + "</p>\n";
}

std::string timeline_figure(const trace::Timeline& timeline) {
  const size_t width = timeline.rows.front().size() * kCellWidth;
  const size_t bottom = kTop + timeline.rows.size() * kCellHeight;
  std::string svg = cat("<rect x=\"", kLeft, "\" y=\"", kTop, "\" width=\"", width, "\" height=\"",
                        bottom - kTop, R"(" fill="#f6f8fa"/>)");
  for (const Shade& shade : kShades) {
    std::string outline;
    for (size_t y = 0; y < timeline.rows.size(); ++y) {
      const std::string& row = timeline.rows[y];
      for (size_t x = row.find(shade.cell); x != std::string::npos;) {
        const size_t end = std::min(row.find_first_not_of(shade.cell, x), row.size());
        const size_t length = (end - x) * kCellWidth;
        outline += cat('M', kLeft + x * kCellWidth, ' ', kTop + y * kCellHeight, 'h', length, 'v',
                       kCellHeight, "h-", length, 'z');
        x = row.find(shade.cell, end);
      }
    }
    if (!outline.empty()) svg += cat("<path fill=\"", shade.colour, "\" d=\"", outline, "\"/>");
  }
  svg += label(kLeft - 8, kTop + 10, "end", "word 0") +
         label(kLeft - 8, bottom, "end", rounded(timeline.words)) +
         label(kLeft, bottom + 18, "start", "first draw") +
         label(kLeft + width, bottom + 18, "end", cat(rounded(timeline.seconds), " s later"));
  return cat("<figure><figcaption>", markup_text(timeline.title), " (",
             trace::counted(timeline.draws, "draw"), " from ",
             trace::counted(timeline.streams, "stream"), ")</figcaption><svg viewBox=\"0 0 900 ",
             bottom + 26, R"(" role="img">)", svg, "</svg></figure>\n");
}

}  // namespace rngcheck::contracts
