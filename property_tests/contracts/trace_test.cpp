// The searches under a trace's rules, against plain models; and its reader, against damage.
// tools/python/tests/test_trace_*.py has the rules themselves, on real programs.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"
#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/streams.hpp"
#include "contracts/tracing.hpp"
#include "property_tests/support/property.hpp"

namespace rngcheck::contracts::trace {
namespace {

namespace fs = std::filesystem;
using testing::between;

constexpr const char* kStored = RNGCHECK_SOURCE_DIR "/tools/python/tests/trace_1";

Id any_below(size_t count) { return static_cast<Id>(*between(0, static_cast<int64_t>(count) - 1)); }

TEST(Trace, OverlapsAreJustThoseOfAllPairs) {
  testing::for_all(500, [] {
    Trace trace;
    std::vector<Candidate> candidates;
    for (Id i = 0, count = any_below(30); i < count; ++i) {
      Draw& draw = trace.draws.emplace_back();
      draw.time = any_below(100);
      draw.stream = any_below(2);
      draw.start = *between(-20, 20);
      draw.words = any_below(12);
      candidates.push_back({any_below(2), any_below(3), i});
    }
    const auto overlap = [&](Id i, Id j) {
      const Draw& a = trace.draws[i];
      const Draw& b = trace.draws[j];
      return candidates[i].circle == candidates[j].circle &&
             candidates[i].party != candidates[j].party && a.stream == b.stream &&
             a.start < b.start + std::max<int64_t>(b.words, 1) &&
             b.start < a.start + std::max<int64_t>(a.words, 1);
    };
    std::set<Id> expected;
    for (Id i = 0; i < candidates.size(); ++i) {
      for (Id j = 0; j < candidates.size(); ++j) {
        if (overlap(i, j)) expected.insert(i);
      }
    }
    std::set<Id> found;
    for_each_overlap(trace, candidates, [&](Id first, Id second) {
      RC_ASSERT(overlap(first, second));
      RC_ASSERT(trace.draws[first].time <= trace.draws[second].time);
      found.insert({first, second});
    });
    RC_ASSERT(found == expected);
  });
}

TEST(Trace, MarksKeepTheirDistancesInWhateverOrderTheyAreTied) {
  testing::for_all(200, [] {
    constexpr Id kMarks = 12;
    Streams streams;
    std::vector<uint64_t> places;
    std::vector<Id> groups;
    for (Id mark = 0; mark < kMarks; ++mark) {
      places.push_back(*testing::edgy_u64());
      groups.push_back(streams.number_of(7, mark));
    }
    for (Id ties = any_below(20); ties > 0; --ties) {
      const Id a = any_below(kMarks);
      const Id b = any_below(kMarks);
      streams.tie(a, b, places[b] - places[a]);
      std::ranges::replace(groups, Id{groups[b]}, Id{groups[a]});
    }
    for (Id mark = 0; mark < kMarks; ++mark) {
      const auto [root, distance] = streams.locate(mark);
      RC_ASSERT(distance == places[mark] - places[root]);
      RC_ASSERT((root == streams.locate(0).first) == (groups[mark] == groups[0]));
    }
  });
}

TEST(Trace, Version1GivesItsFindings) {
  std::set<std::string> found;
  for (const Result& result : check_trace(kStored, {}).results) {
    if (result.verdict == Verdict::fail)
      found.insert(cat(result.job.subject, ' ', result.job.contract));
  }
  EXPECT_EQ(found, (std::set<std::string>{"job.py:10 reuse", "job.py:11 recomputation",
                                          "job.py:11 seeded", "job.py:4 workers"}));
}

TEST(Trace, AChangedNumberIsJudgedOrRefusedWithItsFile) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(kStored)) {
    if (entry.path().filename().string().starts_with("process-")) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  testing::for_all(200, [&] {
    const TemporaryFolder folder;
    const fs::path& victim = files[any_below(files.size())];
    for (const fs::path& file : files) {
      std::string text = read_file(file);
      // Most of a file is its stacks, so the damage goes to the start of a line and on from there.
      const size_t line = text.rfind("\n[", any_below(text.size()));
      const size_t digit =
          text.find_first_of("0123456789", (line == std::string::npos ? 0 : line) + any_below(70));
      if (file == victim && digit != std::string::npos) {
        text.replace(digit, text.find_first_not_of("0123456789", digit) - digit,
                     *rc::gen::arbitrary<bool>() ? cat(any_below(40)) : cat(*testing::edgy_u64()));
      }
      write_file(folder.path() / file.filename(), text);
    }
    try {
      RC_ASSERT(render_html(check_trace(folder.path(), {})).ends_with("</html>\n"));
      for (const bool is_resumed : {false, true})
        RC_ASSERT(!diff_traces(kStored, folder.path(), is_resumed, {}).results.empty());
    } catch (const InvalidArgument& refusal) {
      RC_ASSERT(std::string(refusal.what()).find(victim.filename()) != std::string::npos);
    }
  });
}

}  // namespace
}  // namespace rngcheck::contracts::trace
