#include "contracts/trace/reading.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/trace/definitions.hpp"
#include "contracts/trace/files.hpp"
#include "contracts/trace/gradients.hpp"
#include "contracts/trace/lineage.hpp"
#include "contracts/trace/models.hpp"
#include "contracts/trace/roles.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

using Kind = Definitions::Kind;

constexpr uint64_t kGradEnabled = 1;
constexpr uint64_t kInBackward = 2;
constexpr uint64_t kInTrainingGraph = 4;
// Of a backward pass.
constexpr uint64_t kCreatesGraph = 1;
constexpr uint64_t kProbe = 2;
constexpr uint64_t kAfterATrial = 4;
/// Sums of two of them do not overflow.
constexpr uint64_t kMostCount = uint64_t{1} << 61;

/// An event's members, after the four that all have.
class Event {
 public:
  explicit Event(const Json& record) : record_(record) {}
  const Json& next() { return record_.at(next_++); }
  Position position() { return {natural(next()), natural(next())}; }
  int64_t count() { return static_cast<int64_t>(natural(next(), kMostCount)); }

  Moment moment;

 private:
  const Json& record_;
  size_t next_ = 4;
};

class Reader {
 public:
  explicit Reader(Trace& trace) : trace_(trace), definitions_(trace), lineage_(trace) {}

  void read(const TraceFile& file) {
    const auto text = [&](const char* key) {
      return file.header.contains(key) && file.header[key].is_string()
                 ? file.header[key].get<std::string>()
                 : "";
    };
    trace_.processes.push_back({.run = text("run"),
                                .host = text("host"),
                                .pid = file.header["pid"],
                                .parent_pid = file.header["parent"],
                                .start = file.header["start"],
                                .python = text("python"),
                                .first_draw = size_of(trace_.draws),
                                .first_pass = size_of(trace_.passes),
                                .first_step = size_of(trace_.passes)});
    definitions_.begin_file(text("folder"));
    lineage_.begin_process();
    models_.begin_process();
    for_each_record(file, [&](const Json& record) {
      record.is_object() ? definitions_.read(record) : read_event(record);
    });
    process().end_draw = size_of(trace_.draws);
    process().end_pass = size_of(trace_.passes);
    if (process().first_step == process().end_pass) process().first_step = process().first_pass;
  }

  void finish() { lineage_.finish(); }

 private:
  using Handler = void (Reader::*)(Event&);

  static Id size_of(const auto& table) { return static_cast<Id>(table.size()); }
  Process& process() { return trace_.processes.back(); }
  Epoch& epoch_of(Event& event) {
    return trace_.epochs[definitions_.find(Kind::epoch, event.next())];
  }

  void read_event(const Json& record) {
    static const std::map<std::string_view, Handler> handlers = {
        {"draw", &Reader::read_draw},
        {"seed", &Reader::read_place<Origin::Kind::seed>},
        {"entropy", &Reader::read_place<Origin::Kind::entropy>},
        {"default", &Reader::read_place<Origin::Kind::fixed>},
        {"restore", &Reader::read_place<Origin::Kind::restore>},
        {"found", &Reader::read_place<Origin::Kind::found>},
        {"save", &Reader::read_save},
        {"skip", &Reader::read_skip},
        {"backward", &Reader::read_pass},
        {"no_grad", &Reader::read_no_grad},
        {"load", &Reader::read_load},
        {"optimizer", &Reader::read_optimizer},
        {"epoch", &Reader::read_epoch},
        {"workers", &Reader::read_workers},
        {"batch", &Reader::read_batch},
        {"exhausted", &Reader::read_exhausted},
        {"shard", &Reader::read_shard},
        {"subclass_shard", &Reader::read_subclass_shard},
        {"rank", &Reader::read_rank},
        {"replicas", &Reader::read_replicas},
        {"unseen", &Reader::read_unseen}};
    const auto& name = record.at(0).get_ref<const std::string&>();
    const auto handler = handlers.find(name);
    if (handler == handlers.end()) refuse("there is no event '", name, "'");
    const bool may_lack_site =
        name == "entropy" || name == "found" || name == "no_grad" || name == "unseen";
    Event event(record);
    event.moment = {.time = process().start + static_cast<Time>(natural(record.at(1), kMostCount)),
                    .thread = definitions_.find(Kind::thread, record.at(2)),
                    .site = may_lack_site ? definitions_.find_if_any(Kind::site, record.at(3))
                                          : definitions_.find(Kind::site, record.at(3))};
    (this->*handler->second)(event);
  }

  /// Returns its flags.
  static uint64_t read_autograd(Event& event) {
    event.moment.node = event.count();
    const uint64_t flags = natural(event.next());
    event.moment.has_grad = (flags & kGradEnabled) != 0;
    event.moment.in_backward = (flags & kInBackward) != 0;
    return flags;
  }

  bool shuffles_last_shard(const Draw& draw) const {
    if (trace_.shards.empty() || trace_.shards.back().process != trace_.process_of(draw))
      return false;
    const Shard& shard = trace_.shards.back();
    const Op& op = trace_.op_of(draw);
    return trace_.site_of(draw).is(Within::distributed_sampler) ||
           (shard.draw == kNone && draw.epoch != kNone &&
            trace_.epochs[draw.epoch].shard == size_of(trace_.shards) - 1 &&
            !trace_.is_fetch(draw) && op.is_permutation() && op.count == shard.items);
  }

  void read_draw(Event& event) {
    Draw draw;
    draw.generator = definitions_.find(Kind::generator, event.next());
    draw.op = definitions_.find(Kind::op, event.next());
    const Position before = event.position();
    const Position after = event.position();
    draw.mark = before.mark;
    draw.index = before.index;
    draw.words = event.count();
    if ((read_autograd(event) & kInTrainingGraph) != 0) draw.pass = replay_pass(event.moment);
    draw.feeds_gradients = draw.pass != kNone;
    static_cast<Moment&>(draw) = event.moment;
    draw.epoch = definitions_.find_if_any(Kind::epoch, event.next());
    const Id index = size_of(trace_.draws);
    const Site& site = trace_.site_of(draw);
    if (site.is(Within::initialiser)) models_.note_initialiser();
    if (site.is(Within::worker_seed) && draw.epoch != kNone)
      trace_.epochs[draw.epoch].seed_draw = index;
    if (shuffles_last_shard(draw)) {
      trace_.shards.back().draw = index;
      if (draw.epoch != kNone) trace_.epochs[draw.epoch].shard = size_of(trace_.shards) - 1;
    }
    if (draw.has_grad) waiting_at(draw).draws.push_back(index);
    lineage_.add(draw, after);
  }

  template <Origin::Kind kKind>
  void read_place(Event& event) {
    const Id generator = definitions_.find(Kind::generator, event.next());
    const Position position = event.position();
    const bool in_backward = (natural(event.next()) & kInBackward) != 0;
    const Moment& now = event.moment;
    const Id passes = size_of(trace_.passes) - process().first_pass;
    if (kKind == Origin::Kind::restore && passes <= kMostWarmUps)
      trace_.generators[generator].early_restores.at(passes) = now.time;
    lineage_.place({kKind, now.time, now.thread, now.site, generator, event.next()}, position,
                   in_backward);
  }

  void read_save(Event& event) {
    const Id generator = definitions_.find(Kind::generator, event.next());
    const Position position = event.position();
    lineage_.save(generator, position, (natural(event.next()) & kInBackward) != 0);
  }

  void read_skip(Event& event) {
    const Id generator = definitions_.find(Kind::generator, event.next());
    const Position before = event.position();
    const Position after = event.position();
    lineage_.skip(generator, before, after, event.count());
  }

  void read_pass(Event& event) {
    Pass pass{event.moment.time, event.moment.thread, event.moment.site};
    pass.first_node = event.count();
    pass.last_node = event.count();
    const int64_t weights = event.count();
    const uint64_t flags = natural(event.next());
    pass.creates_graph = (flags & kCreatesGraph) != 0;
    pass.is_probe = (flags & kProbe) != 0;
    pass.model = pass.is_probe ? models_.new_model()
                               : models_.model_of_pass(weights, (flags & kAfterATrial) != 0);
    pass.draws_before = size_of(trace_.draws);
    trace_.passes.push_back(pass);
    lineage_.begin_pass();
  }

  /// A CUDA graph that holds a whole step runs the pass that was captured last, with no nodes.
  Id replay_pass(const Moment& now) {
    if (process().first_pass == size_of(trace_.passes)) return kNone;
    trace_.passes.push_back({.time = now.time,
                             .thread = now.thread,
                             .site = now.site,
                             .first_node = 1,
                             .model = trace_.passes.back().model,
                             .draws_before = size_of(trace_.draws)});
    return size_of(trace_.passes) - 1;
  }

  void read_no_grad(Event& event) {
    event.moment.node = event.count();
    Waiting& waiting = waiting_at(event.moment);
    for (const Id draw : waiting.draws) trace_.draws[draw].precedes_evaluation = true;
    for (const auto& [epoch, batch] : waiting.batches)
      trace_.epochs[epoch].batches[batch].precedes_evaluation = true;
    waiting = {waiting.node};
  }

  void read_load(Event& event) {
    const int64_t weights = event.count();
    models_.note_load(weights, natural(event.next()));
    if (process().loads.empty() && size_of(trace_.passes) - process().first_pass <= kMostWarmUps)
      process().first_step = size_of(trace_.passes);
    process().loads.push_back({event.moment.time, event.next()});
  }

  void read_optimizer(Event& /*event*/) { models_.note_optimizer(); }

  void read_epoch(Event& event) {
    definitions_.add(Kind::epoch, event.next(), size_of(trace_.epochs));
    const Moment& now = event.moment;
    trace_.epochs.push_back({now.time, now.time, trace_.process_of(now), now.site,
                             definitions_.find(Kind::loader, event.next())});
  }

  void read_workers(Event& event) {
    Epoch& epoch = epoch_of(event);
    event.next().get_to(epoch.worker_pids);
  }

  void read_batch(Event& event) {
    const Id index = definitions_.find(Kind::epoch, event.next());
    read_autograd(event);
    Epoch& epoch = trace_.epochs[index];
    waiting_at(event.moment).batches.emplace_back(index, size_of(epoch.batches));
    epoch.batches.push_back(event.moment);
    epoch.end = event.moment.time;
  }

  void read_exhausted(Event& event) {
    Epoch& epoch = epoch_of(event);
    if (!std::exchange(epoch.is_exhausted, true)) epoch.end = event.moment.time;
  }

  void read_shard(Event& event) {
    trace_.shards.push_back({trace_.process_of(event.moment), event.moment.site, event.count(),
                             event.next(), definitions_.find_if_any(Kind::site, event.next()),
                             definitions_.find_if_any(Kind::site, event.next())});
  }

  void read_subclass_shard(Event& event) {
    read_shard(event);
    trace_.shards.back().items = event.count();
    epoch_of(event).shard = size_of(trace_.shards) - 1;
  }

  void read_rank(Event& event) {
    process().rank = event.count();
    event.next().get_to(process().rendezvous);
  }

  void read_replicas(Event& event) { event.next().get_to(process().replicas); }

  void read_unseen(Event& event) { trace_.unseen.push_back({event.next(), event.moment.site}); }

  /// What a thread has drawn and loaded since it last made an autograd node.
  struct Waiting {
    uint64_t node = 0;
    std::vector<Id> draws;
    std::vector<std::pair<Id, Id>> batches;
  };

  Waiting& waiting_at(const Moment& moment) {
    Waiting& waiting = waiting_[moment.thread];
    if (waiting.node != moment.node) waiting = {moment.node};
    return waiting;
  }

  Trace& trace_;
  Definitions definitions_;
  Lineage lineage_;
  std::map<Id, Waiting> waiting_;
  Models models_;
};

}  // namespace

Trace read_trace(const std::filesystem::path& path) {
  const Folder folder = open_folder(path);
  Trace trace{.stopped = folder.stopped, .endings = {folder.endings.begin(), folder.endings.end()}};
  {
    Reader reader(trace);
    for (const TraceFile& file : folder.files) reader.read(file);
    reader.finish();
  }
  find_workers_and_jobs(trace);
  find_what_feeds_gradients(trace);
  find_purposes(trace);
  return trace;
}

}  // namespace rngcheck::contracts::trace
