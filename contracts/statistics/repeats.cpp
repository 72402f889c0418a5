#include "contracts/statistics/repeats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "contracts/statistics/sign_test.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

constexpr uint64_t kBase = 0x9E3779B97F4A7C15;

struct Entry {
  uint64_t hash = 0;
  int64_t start = -1;
};

bool is_dealt_across(int64_t position) { return mix(position) % 2 != 0; }

/// Long samples keep the runs with a low hash. Choosing by content keeps both of a pair.
std::vector<Entry> runs_of(const Words& words, int64_t length) {
  constexpr int64_t kMostRuns = int64_t{1} << 17;
  const uint64_t greatest = UINT64_MAX >> std::bit_width(words.size() / kMostRuns);
  uint64_t leaving_weight = 1;
  for (int64_t i = 0; i < length; ++i) leaving_weight *= kBase;
  std::vector<Entry> entries;
  uint64_t rolling = 0;
  int64_t last_change = 0;
  for (int64_t i = 0; i < std::ssize(words); ++i) {
    const int64_t start = i + 1 - length;
    rolling =
        rolling * kBase + mix(words[i]) - (start > 0 ? mix(words[start - 1]) * leaving_weight : 0);
    if (i > 0 && words[i] != words[i - 1]) last_change = i;
    // A run of one value says no more than that value.
    if (start >= 0 && last_change > start && rolling * kBase <= greatest)
      entries.push_back({rolling, start});
  }
  return entries;
}

std::vector<Entry> entries_of(const Words& words, const Stretch& stretch) {
  const int64_t length = stretch.length;
  if (length > 1 && !stretch.is_row) return runs_of(words, length);
  std::vector<Entry> entries(words.size() / length);
  for (int64_t row = 0; row < std::ssize(entries); ++row) {
    uint64_t hash = 0;
    for (int64_t i = row * length; i < (row + 1) * length; ++i) hash = mix(hash + words[i]);
    entries[row] = {hash, row * length};
  }
  return entries;
}

bool are_apart(int64_t first, int64_t second, const Stretch& stretch) {
  const int64_t block = stretch.between;
  if (block == 0) return true;
  return first / block != second / block && (!stretch.is_shifted || (second - first) % block != 0);
}

/// Hands `visit` each stretch that has come before, with the first such.
void for_each_repeat(const Words& words, const Stretch& stretch, const auto& visit) {
  const std::vector<Entry> entries = entries_of(words, stretch);
  const size_t block = stretch.within != 0 ? stretch.within : entries.size();
  std::vector<Entry> table(std::bit_ceil(2 * block + 1));
  const size_t mask = table.size() - 1;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i > 0 && i % block == 0) std::ranges::fill(table, Entry{});
    __builtin_prefetch(&table[entries[std::min(i + 16, entries.size() - 1)].hash & mask]);
    const Entry& entry = entries[i];
    size_t slot = entry.hash & mask;
    while (table[slot].start >= 0 && table[slot].hash != entry.hash) slot = (slot + 1) & mask;
    const int64_t first = table[slot].start;
    if (first < 0) {
      table[slot] = entry;
    } else if (are_apart(first, entry.start, stretch)) {
      visit(Repeat{first, entry.start});
    }
  }
}

}  // namespace

void append_words(const Array& array, Words& words) {
  const size_t first = words.size();
  words.resize(first + array.size());
  const auto widen = [&]<class Element>(Element element) {
    for (size_t i = 0; first + i < words.size(); ++i) {
      std::memcpy(&element, &array.bytes[i * sizeof(Element)], sizeof(Element));
      words[first + i] = element;
    }
  };
  const int width = size_of(array.dtype());
  if (width == 1) widen(uint8_t{});
  if (width == 2) widen(uint16_t{});
  if (width == 4) widen(uint32_t{});
  if (width == 8) widen(uint64_t{});
}

bool RepeatCounts::is_suspect() const {
  const double noise = std::sqrt(static_cast<double>(own + 2 * by_chance));
  return own > 0 && (by_chance == 0 || static_cast<double>(own - by_chance) > 3.5 * noise);
}

std::vector<Repeat> repeats_in(const Words& words, const Stretch& stretch) {
  std::vector<Repeat> repeats;
  for_each_repeat(words, stretch, [&](Repeat repeat) { repeats.push_back(repeat); });
  return repeats;
}

RepeatCounts count_repeats(const Words& one, const Words& other, const Stretch& stretch) {
  RepeatCounts counts;
  for (const int side : {0, 1}) {
    for_each_repeat(side == 0 ? one : other, stretch, [&](Repeat repeat) {
      if (counts.own++ == 0) counts.example = {side, repeat};
    });
  }
  Words dealt(one.size());
  for (const bool side : {false, true}) {
    for (int64_t i = 0; i < std::ssize(dealt); ++i)
      dealt[i] = is_dealt_across(i) == side ? one[i] : other[i];
    for_each_repeat(dealt, stretch, [&](Repeat repeat) {
      ++counts.dealt;
      // Single values that repeat stay together half the time; only those across two seeds are
      // luck.
      const bool is_across = is_dealt_across(repeat.in_x) != is_dealt_across(repeat.in_y);
      counts.by_chance += stretch.length > 1 ? 1 : 2 * int{is_across};
    });
  }
  return counts;
}

double bits_per_element(const Words& one, const Words& other) {
  int64_t equal = 0;
  for (size_t i = 0; i < one.size(); ++i) equal += one[i] == other[i];
  return std::log2(static_cast<double>(one.size() + 1) / static_cast<double>(equal + 1));
}

std::optional<RepeatFinding> find_repeated(
    const std::function<Words(uint64_t seed)>& draw,
    const std::function<std::vector<Stretch>(const Words&, const Words&)>& choose, uint64_t seed,
    double alpha) {
  std::mt19937_64 seeds(seed);
  const std::array<uint64_t, 2> searched = {seeds(), seeds()};
  const Words one = draw(searched[0]);
  const Words other = draw(searched[1]);
  const std::vector<Stretch> stretches = choose(one, other);
  for (const Stretch& stretch : stretches) {
    bool has_any = false;
    for (const Words* words : {&one, &other})
      for_each_repeat(*words, stretch, [&](Repeat) { has_any = true; });
    if (!has_any) continue;
    const RepeatCounts counts = count_repeats(one, other, stretch);
    if (!counts.is_suspect()) continue;
    const double share = alpha / static_cast<double>(stretches.size());
    const SignTest test = sign_test(share, [&] {
      const Words fresh = draw(seeds());
      return count_repeats(fresh, draw(seeds()), stretch).evidence();
    });
    if (test.p_value <= share)
      return RepeatFinding{stretch, counts, searched.at(counts.example->first), to_text(test)};
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
