#include "contracts/trace/timelines.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/wording.hpp"

namespace rngcheck::contracts::trace {
namespace {

constexpr int kColumns = 160;
constexpr int kRows = 48;
constexpr size_t kMostTimelines = 32;

struct Extent {
  double low;
  double high;
  /// Where it starts in the picture, in which streams follow each other.
  double top = 0;
};

std::string cells_by_draw(const Trace& trace, const std::vector<Judgement>& judgements) {
  std::string cells(trace.draws.size(), Timeline::kDrawn);
  std::vector<Candidate> all;
  all.reserve(trace.draws.size());
  for (Id i = 0; i < trace.draws.size(); ++i) {
    if (trace.draws[i].purpose != Draw::Purpose::library) all.push_back({0, i, i});
  }
  for_each_overlap(
      trace, all, [&](Id first, Id second) { cells[first] = cells[second] = Timeline::kRepeated; });
  for (const Judgement& judgement : judgements) {
    for (const Finding& finding : judgement.findings) {
      for (const Id draw : finding.draws) cells[draw] = Timeline::kAtFault;
    }
  }
  return cells;
}

Timeline draw_timeline(const Trace& trace, const std::vector<Id>& draws, const std::string& cells) {
  const auto span_of = [](const Draw& draw) {
    const auto start = static_cast<double>(draw.start);
    return Extent{start, start + static_cast<double>(std::max<int64_t>(draw.words, 1))};
  };
  std::unordered_map<Id, Id> numbers;
  std::vector<Extent> extents;
  std::vector<Id> stream_by_draw;
  Time first = INT64_MAX;
  Time last = 0;
  for (const Id i : draws) {
    const Draw& draw = trace.draws[i];
    const Extent span = span_of(draw);
    const auto [entry, is_new] = numbers.try_emplace(draw.stream, extents.size());
    if (is_new) extents.push_back(span);
    Extent& extent = extents[stream_by_draw.emplace_back(entry->second)];
    extent = {std::min(extent.low, span.low), std::max(extent.high, span.high)};
    first = std::min(first, draw.time);
    last = std::max(last, draw.time);
  }
  Timeline timeline{.seconds = static_cast<double>(last - first) * 1e-6,
                    .streams = std::ssize(extents),
                    .draws = std::ssize(draws),
                    .rows = std::vector(kRows, std::string(kColumns, Timeline::kEmpty))};
  for (Extent& extent : extents) {
    extent.top = timeline.words;
    timeline.words += std::max(extent.high - extent.low, 1.0);
  }
  const auto cell_at = [](double share, int count) {
    return std::clamp(static_cast<int>(share * count), 0, count - 1);
  };
  for (size_t k = 0; k < draws.size(); ++k) {
    const Draw& draw = trace.draws[draws[k]];
    const Extent& extent = extents[stream_by_draw[k]];
    const Extent span = span_of(draw);
    const auto row_at = [&](double word) {
      return cell_at((extent.top + word - extent.low) / timeline.words, kRows);
    };
    const int column = cell_at(
        static_cast<double>(draw.time - first) / static_cast<double>(last - first + 1), kColumns);
    for (int row = row_at(span.low); row <= row_at(span.high - 0.01); ++row) {
      char& cell = timeline.rows[row][column];
      cell = std::max(cell, cells[draws[k]]);
    }
  }
  return timeline;
}

}  // namespace

std::vector<Timeline> draw_timelines(const Trace& trace, const std::vector<Judgement>& judgements) {
  const std::string cells = cells_by_draw(trace, judgements);
  struct Group {
    std::vector<Id> draws;
    char worst = Timeline::kEmpty;
  };
  std::map<std::string, Group> by_name;
  std::vector<Group*> by_generator(trace.generators.size());
  for (Id i = 0; i < trace.draws.size(); ++i) {
    const Draw& draw = trace.draws[i];
    if (draw.purpose == Draw::Purpose::library) continue;
    Group*& group = by_generator[draw.generator];
    if (group == nullptr) group = &by_name[name_of_generator(trace, draw)];
    group->draws.push_back(i);
    group->worst = std::max(group->worst, cells[i]);
  }
  std::vector<Timeline> timelines;
  for (const char worst : {Timeline::kAtFault, Timeline::kRepeated, Timeline::kDrawn}) {
    for (const auto& [name, group] : by_name) {
      if (group.worst != worst || timelines.size() == kMostTimelines) continue;
      timelines.push_back(draw_timeline(trace, group.draws, cells));
      timelines.back().title = name;
    }
  }
  return timelines;
}

}  // namespace rngcheck::contracts::trace
