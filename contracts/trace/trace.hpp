// What a job did with its generators, as docs/trace-format.md records it.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace rngcheck::contracts::trace {

/// An index into one of a Trace's tables.
using Id = uint32_t;
inline constexpr Id kNone = UINT32_MAX;

/// Backward passes that a job may make before it loads its checkpoint.
inline constexpr Id kMostWarmUps = 3;

/// Microseconds since 1970.
using Time = int64_t;

/// What a Python stack lies within.
enum class Within : uint8_t {
  fetch,
  worker_loop,
  worker_seed,
  distributed_sampler,
  checkpoint,
  function,
  initialiser,
  rnn,
  compiled,
  compiler,
  spawn_import,
  housekeeping,
  seed_helper,
  split,
  direct,
};

/// A Python stack.
struct Site {
  /// The user's innermost line, and the user's lines that called it.
  Id line = kNone;
  std::vector<Id> callers;
  /// The line that asked for the checkpoint or autograd function around it.
  Id block = kNone;
  /// The source of `line`.
  std::string text;
  /// The function that it ends in, if that is not the user's.
  std::string via;
  /// The innermost ones between them that are not PyTorch's, NumPy's or Python's own.
  std::string library;
  uint32_t within = 0;
  /// A function and a place in it for each frame, outermost first.
  std::vector<uint32_t> path;

  bool is(Within context) const { return (within >> static_cast<int>(context) & 1) != 0; }
};

struct Op {
  std::string name;
  std::vector<int64_t> shape;
  std::string dtype;
  std::string device;
  std::string parameters;
  /// The threads that its largest grid has, or 0 if its numbers do not depend on that.
  int64_t grid_threads = 0;
  std::string gpu;
  int64_t count = 1;
  /// The first op of the same name, and the first that also has the same shape and dtype.
  Id family = 0;
  Id form = 0;

  /// Code without hooks moved the generator, so its size is unknown.
  bool is_jump() const { return name == "jump" || name == "graph_replay"; }
  /// The shape of a `multinomial` is that of its weights.
  bool gives_one_value() const {
    return name == "multinomial"
               ? !shape.empty() && count == shape.back() && parameters.ends_with("num_samples=1")
               : count == 1;
  }
  bool is_permutation() const {
    return name == "randperm" || name == "shuffle" || name == "permutation" || name == "permuted";
  }
};

struct Generator {
  std::string kind;
  std::string name;
  bool is_global = false;
  /// The first origin that it had.
  Id first_origin = kNone;
  /// When it was last restored, by the number of its process's passes until then.
  std::array<Time, kMostWarmUps + 1> early_restores{};
};

/// Where a generator was put at a position.
struct Origin {
  /// `found` is from before the recording began. `fixed` is torch.Generator()'s constant.
  enum class Kind : uint8_t { seed, entropy, fixed, restore, found };

  Kind kind = Kind::found;
  Time time = 0;
  Id thread = 0;
  Id site = kNone;
  Id generator = 0;
  std::string seed;
  /// The draw that its seed may have come from.
  Id source = kNone;
  /// A global generator is given a state that its process did not save.
  bool is_adopted = false;

  bool is_unseeded() const { return kind == Kind::entropy || kind == Kind::fixed; }
};

/// Where a thread stood in building an autograd graph.
struct Moment {
  Time time = 0;
  /// The number that its next node was to get.
  uint64_t node = 0;
  Id thread = 0;
  Id site = kNone;
  bool has_grad = false;
  bool in_backward = false;
  /// Grad mode was left before that node was made.
  bool precedes_evaluation = false;
};

struct Draw : Moment {
  enum class Purpose : uint8_t { program, library, overwritten };

  Purpose purpose = Purpose::program;
  bool feeds_gradients = false;
  /// The generator was seeded or restored within the backward pass that this is in.
  bool is_rewound = false;
  /// It is a single integer, and a generator was seeded next.
  bool is_seed = false;
  /// The generator's state was saved just before.
  bool is_saved = false;
  /// A stream's workers and ranks may have to agree on it, in order to share out the items.
  bool is_order = false;
  /// A dataset makes it once, from a seed of its own, for all of its items.
  bool is_table = false;
  Id generator = 0;
  Id op = 0;
  /// The seeding that its stream comes from, and the restore that last sent it back since.
  Id origin = 0;
  Id restore = kNone;
  Id epoch = kNone;
  /// The backward pass that it comes before or lies in.
  Id pass = kNone;
  /// It took the words from `start` on of a stream, which all generators of a kind may share.
  Id stream = 0;
  int64_t start = 0;
  /// 0 if it is not known.
  int64_t words = 0;
  /// Its position as it was recorded, which holds between traces too.
  uint64_t mark = 0;
  uint64_t index = 0;

  /// It follows its forward pass, or else `recomputation` says so.
  bool is_replay() const { return in_backward && is_rewound; }
  bool starts_with(const Draw& other) const {
    return stream == other.stream && start == other.start;
  }
};

/// A backward pass.
struct Pass {
  Time time = 0;
  Id thread = 0;
  Id site = kNone;
  uint64_t first_node = 0;
  uint64_t last_node = 0;
  /// Passes with the same number train the same weights.
  Id model = 0;
  bool creates_graph = false;
  /// It is for the gradients of an input alone, as in an attack or a saliency map.
  bool is_probe = false;
  /// How many draws of the trace come before it.
  Id draws_before = 0;
};

/// A call of `load_state_dict`.
struct Load {
  Time time = 0;
  std::set<std::vector<int64_t>> shapes;
};

struct Loader {
  Id made = kNone;
  std::string dataset;
  bool is_iterable = false;
  /// Loaders with the same one, in a process, are one loader made anew.
  uint64_t series = 0;
};

/// One iteration over a loader.
struct Epoch {
  Time time = 0;
  Time end = 0;
  Id process = 0;
  Id site = kNone;
  Id loader = 0;
  std::vector<Moment> batches;
  bool is_exhausted = false;
  std::vector<int64_t> worker_pids;
  /// The draw that its workers' seeds come from.
  Id seed_draw = kNone;
  Id shard = kNone;
  /// A backward pass that was fed by it, if it is trained on.
  Id pass = kNone;
};

/// A shuffle by a DistributedSampler.
struct Shard {
  Id process = 0;
  Id site = kNone;
  int64_t replicas = 0;
  std::string epoch;
  Id made = kNone;
  Id set_epoch = kNone;
  /// The dataset's length, if a subclass shuffles for itself. It may also shuffle its own part.
  int64_t items = 0;
  Id draw = kNone;
};

struct Thread {
  Id process = 0;
  std::string name;
};

struct Process {
  /// The file of the command that started it.
  std::string run;
  std::string host;
  int64_t pid = 0;
  int64_t parent_pid = 0;
  Time start = 0;
  std::string python;
  /// Its parts of the tables are [first, end).
  Id first_draw = 0;
  Id end_draw = 0;
  Id first_pass = 0;
  Id end_pass = 0;
  /// Its first pass, or the first after it first loads weights, as it may warm up before.
  Id first_step = 0;
  std::vector<Load> loads;

  int64_t rank = -1;
  std::string rendezvous;
  /// Ranks that ran together have the same.
  Id job = kNone;
  /// The ranks that it is data-parallel with, itself included.
  std::vector<int64_t> replicas;

  /// For a loader's worker: its number, and the epochs that it served.
  int64_t worker = -1;
  std::vector<Id> epochs;
};

struct Unseen {
  std::string what;
  Id site = kNone;
};

struct Trace {
  /// The job's working folder, with a slash at its end. Lines within it are named from there.
  std::string folder;
  /// `FILE:LINE`.
  std::vector<std::string> lines;
  std::vector<Site> sites;
  std::vector<Op> ops;
  std::vector<Generator> generators;
  std::vector<Origin> origins;
  /// A process's are together, in the order of time. So are its passes.
  std::vector<Draw> draws;
  std::vector<Pass> passes;
  std::vector<Loader> loaders;
  std::vector<Epoch> epochs;
  std::vector<Shard> shards;
  std::vector<Thread> threads;
  /// In the order in which they started.
  std::vector<Process> processes;
  std::vector<Unseen> unseen;
  /// How many files stop before their process did.
  int64_t stopped = 0;
  /// How the commands that recorded it ended, if not well.
  std::set<std::string> endings;

  Id process_of(const Moment& moment) const { return threads[moment.thread].process; }
  /// The process whose loader it works for, or else itself.
  Id owner_of(Id process) const {
    const std::vector<Id>& served = processes[process].epochs;
    return served.empty() ? process : epochs[served.front()].process;
  }
  const Site& site_of(const Draw& draw) const { return sites[draw.site]; }
  const Op& op_of(const Draw& draw) const { return ops[draw.op]; }
  const Origin& origin_of(const Draw& draw) const { return origins[draw.origin]; }
  /// It is by a dataset, for an item of a loader.
  bool is_fetch(const Draw& draw) const {
    return draw.epoch != kNone && site_of(draw).is(Within::fetch);
  }
  /// It is meant to make items differ.
  bool is_augmentation(const Draw& draw) const {
    return is_fetch(draw) && draw.purpose == Draw::Purpose::program && !draw.is_seed &&
           !draw.is_order && !draw.is_table;
  }
  /// It gives one value, and is not the seed of a compiled mask.
  bool is_choice(const Draw& draw) const {
    return op_of(draw).gives_one_value() && !op_of(draw).is_jump() &&
           !site_of(draw).is(Within::compiled);
  }
  bool is_trained_on(Id epoch) const { return epoch != kNone && epochs[epoch].pass != kNone; }
};

}  // namespace rngcheck::contracts::trace
