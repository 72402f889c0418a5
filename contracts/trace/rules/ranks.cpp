// Data-parallel ranks take different numbers for their masks, noise and augmentations.
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "contracts/trace/overlaps.hpp"
#include "contracts/trace/rules.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

/// Tells single values that are drawn item by item, as a batch is put together, from one choice.
class ItemDraws {
 public:
  explicit ItemDraws(const Trace& trace) {
    for (const Draw& draw : trace.draws) {
      if (!draw.feeds_gradients || trace.processes[trace.process_of(draw)].rank < 0) continue;
      const std::vector<int64_t>& shape = trace.op_of(draw).shape;
      if (draw.node > trace.passes[draw.pass].first_node) {
        in_model_.insert(draw.site);
        if (shape.size() > 1 && shape.front() > 0)
          batch_sizes_.try_emplace(draw.pass, shape.front());
      } else if (trace.is_choice(draw)) {
        ++counts_[{draw.pass, draw.site}];
      }
    }
  }

  /// There must be one index for each item, since more may pick a whole batch to share out.
  bool contains(const Draw& draw, bool may_be_index) const {
    const auto count = counts_.find({draw.pass, draw.site});
    if (count == counts_.end() || count->second < kFewestItems || in_model_.contains(draw.site))
      return false;
    const auto size = batch_sizes_.find(draw.pass);
    if (size == batch_sizes_.end()) return !may_be_index;
    return may_be_index ? count->second == size->second : count->second % size->second == 0;
  }

 private:
  /// More than the sides of a volume, which ranks may choose together.
  static constexpr int64_t kFewestItems = 4;

  /// By pass and site.
  std::map<std::pair<Id, Id>, int64_t> counts_;
  /// By pass, as its first mask has it.
  std::map<Id, int64_t> batch_sizes_;
  std::set<Id> in_model_;
};

/// Ranks must agree on an order to share out, on a choice such as a layer to skip, and on what a
/// hook does to the gradients.
bool should_differ(const Trace& trace, const ItemDraws& items, const Draw& draw) {
  if (draw.epoch != kNone) return trace.is_trained_on(draw.epoch) && trace.is_augmentation(draw);
  const Op& op = trace.op_of(draw);
  if (!draw.feeds_gradients || draw.purpose != Draw::Purpose::program || op.is_permutation())
    return false;
  // As for the indices of a whole batch, of which each rank takes a slice.
  const bool may_pick_items = op.dtype.starts_with("int") || op.name == "sample";
  if (!trace.is_choice(draw)) return !may_pick_items || trace.generators[draw.generator].is_global;
  return items.contains(draw, !op.dtype.starts_with("float") || op.name == "multinomial");
}

Finding describe(const Trace& trace, Repeat repeat) {
  const Draw& second = trace.draws[repeat.second];
  const auto rank_of = [&](Id process) { return trace.processes[trace.owner_of(process)].rank; };
  Id low = trace.process_of(trace.draws[repeat.first]);
  Id high = trace.process_of(second);
  if (rank_of(low) > rank_of(high)) std::swap(low, high);
  const Id seeded = trace.origins[repeat.origin].site;
  const bool is_by_library = seeded != kNone && !trace.sites[seeded].library.empty();
  const bool is_restored = trace.origins[repeat.origin].kind == Origin::Kind::restore;
  Finding finding = finding_for(trace, std::move(repeat));
  finding.seen = cat(name_of_process(trace, low), " and ", name_of_process(trace, high),
                     " take the same numbers of ", name_of_generator(trace, second), ", in ",
                     name_of_op(trace, second), ". ", finding.draws.size(),
                     " draws of data-parallel ranks overlap so.");
  if (is_restored) {
    finding.cause = "the ranks restore one state: only rank 0's was saved, or all had one seed";
    finding.fix = "seed each rank with seed + rank, and save and restore each rank's own state";
    return finding;
  }
  finding.cause = "the ranks have one seed, so their batches get the same masks or augmentations";
  finding.fix = is_by_library ? "a trainer seeds every rank alike as it starts, so seed each with "
                                "seed + rank after that, in a callback at the start of training; "
                                "keep the sampler's seed the same on all ranks"
                              : "once the model is built, seed each rank with seed + rank; "
                                "DistributedDataParallel copies rank 0's weights anyway";
  return finding;
}

}  // namespace

Judgement judge_ranks(const Trace& trace) {
  std::vector<Candidate> parallel;
  std::vector<Candidate> others;
  std::set<Id> ranks;
  const ItemDraws items(trace);
  for (Id i = 0; i < trace.draws.size(); ++i) {
    const Draw& draw = trace.draws[i];
    const Id owner = trace.owner_of(trace.process_of(draw));
    const Process& rank = trace.processes[owner];
    if (rank.rank < 0 || !should_differ(trace, items, draw)) continue;
    const Id family = trace.op_of(draw).family;
    if (rank.replicas.size() < 2) {
      others.push_back({circle_of({rank.job, family}), owner, i});
      continue;
    }
    const auto group = static_cast<uint64_t>(rank.replicas.front());
    parallel.push_back({circle_of({rank.job, group, family}), owner, i});
    ranks.insert(owner);
  }
  Judgement judgement{.summary =
                          "no two DistributedDataParallel ranks draw masks or augmentations"};
  if (!find_repeats(trace, others).empty())
    judgement.notes.emplace_back("ranks that are not known to be data-parallel share numbers");
  if (ranks.size() < 2) return judgement;
  judgement.judged = std::ssize(parallel);
  judgement.summary = cat(counted(judgement.judged, "draw"), " on ", ranks.size(), " ranks");
  std::vector<Repeat> repeats = find_repeats(trace, parallel);
  drop_repeated_items(trace, parallel, repeats);
  for (Repeat& repeat : repeats) judgement.findings.push_back(describe(trace, std::move(repeat)));
  return judgement;
}

}  // namespace rngcheck::contracts::trace
