#include "contracts/model/experiment.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

using enum Experiment::Kind;

constexpr auto kWords = std::to_array<ExperimentWord>({
    {usual, "usual"},
    {process, "process"},
    {threads, "threads"},
    {Experiment::Kind::clock, "clock"},
    {moves_on, "moves-on"},
    {travels, "travels"},
    {later, "later"},
    {next_of, "next-of"},
    {before_neighbour, "before-neighbour"},
    {after_neighbour, "after-neighbour"},
    {many_calls, "many-calls"},
    {repeats, "repeats"},
    {other_output, "other-output"},
    {matters, "matters"},
    {not_stuck, "not-stuck"},
    {flip, "flip"},
    {plus, "plus"},
    {subsequence, "subsequence"},
    {offset_for_seed, "offset-for-seed"},
    {call_for_seed, "call-for-seed"},
    {chosen, "chosen"},
    {first_draws, "first-draws"},
    {moduli, "moduli"},
    {wraps, "wraps"},
    {straddles, "straddles"},
    {stalls, "stalls"},
    {stalls_within, "stalls-within"},
    {counts, "counts"},
    {calls, "calls"},
    {ranked_calls, "ranked-calls"},
    {residue_calls, "residue-calls"},
    {distinct, "distinct"},
    {bulk, "bulk"},
    {split, "split"},
    {replicas, "replicas"},
    {rows, "rows"},
    {other_gpu, "other-gpu"},
    {slices, "slices"},
    {slope, "slope"},
});

}  // namespace

std::span<const ExperimentWord> experiment_words() { return kWords; }

std::string to_text(Experiment::Kind kind) {
  const auto* const row = std::ranges::find(kWords, kind, &ExperimentWord::kind);
  if (row == kWords.end()) throw Error(cat("experiment ", static_cast<int>(kind), " has no word"));
  return row->word;
}

std::string to_text(const Experiment& experiment) {
  return cat(experiment.kind, experiment.amount != 0 ? cat(':', experiment.amount) : "");
}

Experiment parse_experiment(std::string_view text) {
  const size_t colon = text.find(':');
  const uint64_t amount =
      colon == std::string_view::npos ? 0 : parse_unsigned(text.substr(colon + 1), "test");
  std::vector<std::string> words;
  for (const auto& [kind, word] : kWords) {
    if (text.substr(0, colon) == words.emplace_back(word)) return {kind, amount};
  }
  refuse_unknown("experiment", text.substr(0, colon), words);
}

}  // namespace rngcheck::contracts
