// What the contracts see of a built-in operator or a user's kernel. They never ask which it is.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/model/array.hpp"
#include "contracts/model/autograd.hpp"
#include "contracts/model/expectation.hpp"
#include "contracts/model/failure.hpp"
#include "contracts/model/not_covered.hpp"
#include "contracts/model/rows.hpp"
#include "contracts/model/shapes.hpp"
#include "contracts/model/trial.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::contracts {

/// The subject reported an error for input that it should take.
class SubjectFault : public Error {
 public:
  using Error::Error;
};

/// A subject's random state. This base is that of a subject which has none.
class State {
 public:
  virtual ~State() = default;

  virtual void seed(uint64_t /*seed*/, uint64_t /*subsequence*/) {}
  // Only if SubjectInfo::has_offset.
  virtual uint64_t offset() const { return 0; }
  virtual void seek(uint64_t /*offset*/) {}

  virtual Bytes save() const { return {}; }
  virtual void restore(const Bytes& /*bytes*/) {}

  /// Called before a capture. True if replays will read the state from device memory.
  virtual bool move_to_device() { return false; }
  /// Queues whatever must come before each replay of a call of this trial.
  virtual void before_replay(const Trial& /*trial*/, void* /*stream*/) {}
};

struct Signature {
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

/// An output that the subject has made itself, and what keeps it from being used again.
struct Lent {
  Tensor tensor;
  std::shared_ptr<void> owner;
};

/// One call, with its tensors in place.
struct Invocation {
  const Trial& trial;
  Backend backend;
  std::span<const Tensor> inputs;
  std::span<const Tensor> outputs;
  void* stream;
  /// The caller waits for the whole device next, so the subject may wait as well.
  bool may_wait = false;
  /// What each byte of the outputs holds. If it is not 0, a subject that allocates its own should
  /// get memory that holds it too.
  uint8_t dirt = 0;
  /// For a subject that holds its inputs: what input 0 should hold instead.
  const Array* first_input = nullptr;
  /// If set, a subject that allocates its outputs neither waits nor copies, but adds them to this.
  std::vector<Lent>* lent = nullptr;

  Execution execution() const { return {backend, stream, trial.workers}; }
};

/// An output that the statistical contracts look at.
struct Observed {
  int output = 0;
  /// Its axes along which it repeats on purpose.
  std::vector<int> shared_axes;
  /// Those along which its elements are related by construction.
  std::vector<int> related_axes;
};

/// The values besides finite ones that an output may hold.
struct NonFinite {
  bool infinity = false;
  bool minus_infinity = false;
  bool nan = false;

  bool operator==(const NonFinite&) const = default;
};

/// How a subject gets to a far offset. Where that is unknown, it is timed before any is tried.
enum class Seeking { unknown, jumps, steps };

struct SubjectInfo {
  std::string name;
  /// The first defines the subject: golden values come from it and the others are held to it.
  std::vector<Backend> backends;
  /// The back end that the statistical contracts run on.
  Backend sampled = Backend::reference;
  /// Those that are swept.
  Shapes shapes;
  /// Those that it takes, if the sweep stays short of them to save time and memory.
  std::optional<Shapes> declared_shapes;
  /// Those of its golden cases, if the sweep's may differ from run to run.
  std::optional<Shapes> pinned_shapes;
  /// The first is the usual one.
  std::vector<Setting> settings = {Setting{}};
  /// Sizes at which its layout changes, under `edge_setting`.
  std::vector<int64_t> edge_sizes;
  Setting edge_setting;

  /// False for a function of its inputs alone.
  bool is_random = true;
  bool has_offset = false;
  /// Its state is a seed and an offset that we keep for it.
  bool state_is_ours = false;
  Seeking seeking = Seeking::unknown;
  bool has_subsequences = false;
  bool can_save = true;
  bool capturable = true;
  /// Its output may depend on the GPU that it runs on, which is that of `settings`.
  bool bound_to_gpu = false;
  /// The ordinal of the GPU that it runs on. The harness's own buffers are on GPU 0.
  int gpu = 0;
  /// It is documented to use only this many low bits of a seed.
  int seed_bits = 64;
  /// Its offsets stay below this power of two.
  int offset_bits = 64;
  /// Each row has a seed and an offset of its own.
  bool per_row = false;
  /// Calls on one state may run at once.
  bool shares_state = false;
  /// It promises so, and can be launched as on another GPU.
  bool same_on_every_gpu = false;
  /// Its inputs are not in its signature, but it can show and replace them.
  bool holds_inputs = false;
  /// An output has a gradient, which `Subject::autograd` gives.
  bool has_autograd = false;
  /// Why it cannot be captured, though it can be given a stream.
  std::string why_no_graph;
  /// Calls on different states may run at once.
  bool thread_safe = true;
  /// Only the thread that started the audit may call it; see HomeThread.
  bool has_home_thread = false;
  /// It makes its own outputs, and ours only get a copy.
  bool allocates_outputs = false;
  /// Why it cannot be given a stream, if there is a reason besides its back end.
  std::string why_no_stream;
  /// What its user declares a second implementation as.
  std::string twin_name = "twin";
  /// It has inputs that are not in its signature, so any fixed pattern may be right.
  bool hides_inputs = false;

  /// The placements that it can be called with, and those that leave its output the same.
  Invariances accepts;
  Invariances promises;
  /// What else it promises, which no contract can check.
  std::vector<std::string> unchecked_promises;

  std::vector<Observed> observed = {Observed{}};
  /// By output: the axes along which it must be the same. They count as shared too.
  std::map<int, std::vector<int>> equal_axes;
  /// By output.
  std::map<int, NonFinite> non_finite;
  /// If it has a backward pass: the output that is zero just where input 0 was dropped.
  std::optional<int> mask_output;

  /// As in OpInfo.
  bool follows_libm = false;
  std::vector<Flaw> flaws;
  /// What a reader of its verdicts should know.
  std::string remark;

  /// With no axes if it is not observed.
  Observed observation_of(int output) const;
  const Shapes& widest_shapes() const { return declared_shapes ? *declared_shapes : shapes; }
};

/// What calls have shown of a subject.
struct Memo {
  std::mutex mutex;
  /// Whether it took each shape that was put to it.
  std::map<std::pair<Backend, Shape>, bool> taken;
  /// It has returned memory that an earlier output still had.
  std::atomic<bool> reuses_outputs = false;
};

class Subject;
struct Target;

/// What a back end must agree with.
struct Counterpart {
  const Subject* subject;
  Backend backend;
  std::string name;
};

/// Every method may be called from several threads at once.
class Subject {
 public:
  explicit Subject(SubjectInfo declared) : info(std::move(declared)) {}
  virtual ~Subject() = default;

  const SubjectInfo info;
  mutable Memo memo;

  virtual Signature signature(const Trial& trial) const = 0;
  /// Fills the inputs of the signature, the same each time. If the subject is random they do not
  /// depend on the trial's seed.
  virtual void make_inputs(const Trial& trial, std::span<Array> inputs) const;

  virtual std::unique_ptr<State> make_state(const Setting& setting) const;
  /// What a call adds to the offset, if there is one.
  virtual uint64_t advance(const Trial& /*trial*/) const { return 0; }

  /// Runs or queues one call and moves the state on. Throws Declined for a shape that it does not
  /// take.
  virtual void run(State& state, const Invocation& call) const = 0;
  /// The gradient of input 0 from that of output 0. `state` is as it was before `forward`.
  virtual void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                        const Tensor& grad_input) const;

  /// For a subject whose allocator or generator must know of a capture: captures the call, and
  /// returns what queues a replay. Empty if capturing `run` on the stream will do.
  virtual std::function<void()> capture(State& /*state*/, const Invocation& /*call*/) const {
    return {};
  }
  /// Only if it `has_autograd`.
  virtual std::unique_ptr<Autograd> autograd(const Trial& trial) const;
  /// Only if it `holds_inputs`: makes a call, and tells of an input that it changed.
  virtual std::optional<Difference> changed_input(State& state, const Trial& trial) const;
  /// Only if it is `per_row`: the outputs of a call with these rows.
  virtual std::vector<Array> run_rows(const Target& target, const Trial& trial,
                                      std::span<const Row> rows) const;
  /// Its calls are launched as on that GPU while the result lives. Null if that takes a process of
  /// its own.
  virtual std::shared_ptr<void> launch_as(GpuGeometry /*geometry*/) const { return nullptr; }
  /// How its user would declare that axis of an output as related; empty if there is no way.
  virtual std::string related_declaration(int /*output*/, int /*axis*/) const { return ""; }

  /// Another operator that draws from the same states, if there is one.
  virtual const Subject* neighbour() const { return nullptr; }

  /// The distribution of the trial's output, if one is declared.
  virtual Expected expectation(const Trial& /*trial*/) const { return {}; }
  /// How far its back ends may be apart; nothing if they give the same bits.
  virtual std::optional<Tolerance> tolerance(const Setting& /*setting*/) const { return {}; }
  virtual std::vector<Counterpart> counterparts(Backend backend) const;

  /// Lines in its user's own language that show the failure; empty if it has none.
  virtual std::string code_for(std::string_view /*contract*/, const Trial& /*trial*/,
                               const Failure& /*failure*/) const {
    return "";
  }
};

using Subjects = std::vector<std::shared_ptr<const Subject>>;

/// The short cuts that the harness may take. None changes a verdict.
struct Handling {
  /// Its buffers come from pools, and so an overrun is less likely to fault.
  bool recycles = false;
  /// Long outputs stay on the GPU, and short calls are batched.
  bool judges_on_gpu = false;
  /// An output that the subject has made itself goes straight to where it is judged.
  bool places_outputs = false;
};

/// One back end of one subject.
struct Target {
  const Subject& subject;
  Backend backend;
  /// If set, it is held during each call of the subject.
  std::mutex* one_at_a_time = nullptr;
  /// No call starts after it.
  Deadline deadline;
  Handling handling;

  /// Another subject or back end, on the same terms.
  Target beside(const Subject& other, Backend on) const {
    Handling there = handling;
    there.judges_on_gpu = handling.judges_on_gpu && on == backend;
    return {other, on, one_at_a_time, deadline, there};
  }
  void keep_time() const {
    if (deadline.has_passed()) throw OutOfTime();
  }
};

/// What a call left behind.
struct Outcome {
  std::vector<Array> outputs;
  std::optional<uint64_t> offset_after;
};

}  // namespace rngcheck::contracts
