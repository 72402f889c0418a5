#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/report.hpp"

namespace rngcheck::bench {
namespace {

constexpr int kWidth = 750;
constexpr int kHeight = 330;
// The edges of a chart's plotting area.
constexpr int kLeft = 64;
constexpr int kRight = 560;
constexpr int kTop = 50;
constexpr int kBottom = 280;
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array kColours = {"#d55e00", "#000000", "#0072b2", "#009e73",
                                 "#cc79a7", "#e69f00", "#56b4e9"};

std::string label(int x, int y, const char* anchor, std::string_view text) {
  return cat("<text x='", x, "' y='", y, "' text-anchor='", anchor, "'>",
             contracts::markup_text(text), "</text>\n");
}

std::string line(std::string_view points, const char* colour, int width) {
  return cat("<polyline points='", points, "' fill='none' stroke='", colour, "' stroke-width='",
             width, "'/>\n");
}

/// 1, 2 or 5 times a power of ten, of which no more than eight reach `top`.
double grid_step(double top) {
  const double power = std::pow(10, std::floor(std::log10(top / 8)));
  for (const double factor : {1, 2, 5}) {
    if (8 * factor * power >= top) return factor * power;
  }
  return 10 * power;
}

/// One job at ascending sizes.
class Chart {
 public:
  explicit Chart(std::span<const Outcome> outcomes) : outcomes_(outcomes) {
    double fastest = 0;
    for (const Outcome& outcome : outcomes) {
      for (const Timing& timing : outcome.timings) {
        fastest = std::max(fastest, outcome.gigabytes_per_second(timing));
        if (std::ranges::count(names_, timing.name) == 0) names_.push_back(timing.name);
      }
    }
    step_ = grid_step(fastest);
    steps_ = static_cast<int>(std::ceil(fastest / step_));
  }

  std::string draw(const Report& report) const {
    const Job& job = outcomes_.front().job;
    std::string text = label(kLeft, 24, "start",
                             cat(job.subject, ' ', job.setting(), " on ",
                                 job.device.is_cuda() ? report.gpu : report.host));
    text += axes();
    // Ours is drawn last, so that it lies on top.
    for (int index = static_cast<int>(names_.size()) - 1; index >= 0; --index) text += curve(index);
    return text;
  }

 private:
  int x_of(const Outcome& outcome) const {
    const auto octaves = [&](const Outcome& to) {
      return std::log2(static_cast<double>(to.job.n) /
                       static_cast<double>(outcomes_.front().job.n));
    };
    return kLeft +
           static_cast<int>((kRight - kLeft) * octaves(outcome) / octaves(outcomes_.back()));
  }

  int y_of(double speed) const {
    return kBottom - static_cast<int>(std::lround((kBottom - kTop) * speed / (step_ * steps_)));
  }

  std::string axes() const {
    std::string text = label(kLeft - 8, kTop - 14, "end", "GB/s") +
                       label((kLeft + kRight) / 2, kBottom + 38, "middle", "elements");
    for (int step = 0; step <= steps_; ++step) {
      const int y = y_of(step * step_);
      text += line(cat(kLeft, ',', y, ' ', kRight, ',', y), "#dddddd", 1) +
              label(kLeft - 8, y + 4, "end", rounded(step * step_, 6));
    }
    for (const Outcome& outcome : outcomes_) {
      text += label(x_of(outcome), kBottom + 18, "middle", outcome.job.size_text());
    }
    return text;
  }

  /// With its entry in the legend.
  std::string curve(int index) const {
    std::string points;
    for (const Outcome& outcome : outcomes_) {
      const auto timing = std::ranges::find(outcome.timings, names_[index], &Timing::name);
      if (timing == outcome.timings.end()) continue;
      points += cat(x_of(outcome), ',', y_of(outcome.gigabytes_per_second(*timing)), ' ');
    }
    const char* const colour = kColours[index % kColours.size()];
    const int width = index == 0 ? 3 : 1;
    const int y = kTop + 20 * index;
    return line(points, colour, width) +
           line(cat(kRight + 14, ',', y, ' ', kRight + 38, ',', y), colour, width) +
           label(kRight + 44, y + 4, "start", names_[index]);
  }

  std::span<const Outcome> outcomes_;
  std::vector<std::string> names_;
  double step_;
  int steps_;
};

bool differ_beyond_size(const Outcome& one, const Outcome& other) {
  // Sizes between the powers of two are single awkward cases, and no sweep.
  return !std::has_single_bit(static_cast<uint64_t>(other.job.n)) ||
         one.job.subject != other.job.subject || one.job.setting() != other.job.setting();
}

}  // namespace

std::string to_svg(const Report& report) {
  std::string charts;
  int height = 0;
  const auto end = report.outcomes.end();
  for (auto first = report.outcomes.begin(); first != end;) {
    auto last = std::adjacent_find(first, end, differ_beyond_size);
    if (last != end) ++last;
    if (last - first > 1) {
      charts += cat("<g transform='translate(0 ", height, ")'>\n",
                    Chart({first, last}).draw(report), "</g>\n");
      height += kHeight;
    }
    first = last;
  }
  if (height == 0) {
    charts = label(kLeft, 24, "start", "Nothing was run at several sizes: give --sizes.");
    height = kTop;
  }
  return cat("<svg xmlns='http://www.w3.org/2000/svg' width='", kWidth, "' height='", height,
             "' font-family='sans-serif' font-size='13'>\n"
             "<rect width='100%' height='100%' fill='white'/>\n",
             charts, "</svg>\n");
}

}  // namespace rngcheck::bench
