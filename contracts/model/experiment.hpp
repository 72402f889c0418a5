#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rngcheck::contracts {

/// Which of its experiments a contract runs.
struct Experiment {
  /// Besides `usual`, a contract takes only those that it lists.
  enum class Kind {
    usual,
    // determinism: in another process; from several threads; at another time
    process,
    threads,
    clock,
    // offset: whether the next call differs
    moves_on,
    // restore: through a file, a process and each back end
    travels,
    // disjoint: the call `amount` later; a next call of `amount` elements; the subject's neighbour
    later,
    next_of,
    before_neighbour,
    after_neighbour,
    // disjoint: among many calls in a row; it has `threads` too
    many_calls,
    // independent: repeats wherever they lie; against the output `amount`
    repeats,
    other_output,
    // seeds: any other seed; the seed `amount`; then `amount` is how two states differ
    matters,
    not_stuck,
    flip,
    plus,
    subsequence,
    offset_for_seed,
    // seeds: the next call under the seed before; seeds that people choose; seeds a modulus apart
    call_for_seed,
    chosen,
    first_draws,
    moduli,
    // width: offsets about 2^`amount`; then element counts
    wraps,
    straddles,
    stalls,
    stalls_within,
    counts,
    // range and distribution: `amount` calls
    calls,
    ranked_calls,
    residue_calls,
    distinct,
    // range and distribution: `amount` long calls on a GPU, each from a seed of its own
    bulk,
    // invariance: as two calls
    split,
    // invariance: along axes that must be equal; a row in other batches; launched as on `gpu`
    replicas,
    rows,
    other_gpu,
    // independent: whole slices, parted by the bit `amount` of their number
    slices,
    // backward: against a finite difference
    slope,
  };

  Kind kind = Kind::usual;
  uint64_t amount = 0;

  bool operator==(const Experiment&) const = default;
};

struct ExperimentWord {
  Experiment::Kind kind;
  /// As it stands in a replay token.
  const char* word;
};

std::span<const ExperimentWord> experiment_words();

std::string to_text(Experiment::Kind kind);
/// `flip:4`, or `threads`.
std::string to_text(const Experiment& experiment);
Experiment parse_experiment(std::string_view text);

}  // namespace rngcheck::contracts
