// The operators are functions of their inputs, which the trial's seed chooses.
#include "contracts/subjects/operator_subjects.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/support/mix.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/multiplex.hpp"
#include "rngcheck/sequence_erase.hpp"

namespace rngcheck::contracts {
namespace {

/// An operator prepared for the tensors of one call.
struct Binding {
  std::unique_ptr<PreparedOperator> prepared;
  /// The part of an output that the operator is meant to leave alone.
  std::span<std::byte> unwritten;
};

/// No random state: it only keeps device scratch alive for queued work and for graphs.
class Bindings final : public State {
 public:
  std::map<std::string, Binding> by_call;
};

/// Number `index` of a trial's list `list`, below `bound`.
int64_t pick(const Trial& trial, uint64_t list, int64_t index, int64_t bound) {
  return static_cast<int64_t>(mix(mix(mix(trial.seed) + list) + index) % bound);
}

SubjectInfo describe_operator(const OpInfo& op, int rank) {
  SubjectInfo info{.name = cat(op.name, ':', op.dtype),
                   .backends = {Backend::reference, Backend::cpu, Backend::cuda},
                   .shapes = {.axes = std::vector<Axis>(rank)},
                   .is_random = false,
                   .accepts = {.alignment = true, .launch = true},
                   .promises = {.alignment = true, .launch = true}};
  info.shapes.axes.front().least = 0;
  info.observed.clear();
  for (const Params& example : op.examples) info.settings.push_back({example});
  return info;
}

class OperatorSubject : public Subject {
 public:
  OperatorSubject(OpInfo op, int rank) : Subject(describe_operator(op, rank)), op_(std::move(op)) {}

  std::unique_ptr<State> make_state(const Setting& /*setting*/) const override {
    return std::make_unique<Bindings>();
  }

  void run(State& state, const Invocation& call) const override {
    std::string key = to_text(call.trial);
    for (const auto tensors : {call.inputs, call.outputs}) {
      for (const Tensor& tensor : tensors)
        key += cat(' ', reinterpret_cast<uintptr_t>(tensor.data));
    }
    Binding& binding = static_cast<Bindings&>(state).by_call[key];
    if (!binding.prepared) binding = bind(call);
    // The contracts expect every element to be written. This comes first, to hide no stray write.
    if (call.backend == Backend::cuda) {
      cuda::fill_bytes(binding.unwritten.data(), 0, binding.unwritten.size(), call.stream);
    } else {
      std::ranges::fill(binding.unwritten, std::byte{0});
    }
    binding.prepared->run(call.execution());
  }

 protected:
  DType dtype() const { return op_.dtype; }

  /// Refuses a shape of another rank.
  Params params(const Trial& trial) const {
    if (trial.shape.size() != info.shapes.axes.size()) {
      refuse(info.name, " takes a shape of rank ", info.shapes.axes.size(), ", not [",
             join(trial.shape), "]");
    }
    return op_.complete(trial.setting.params);
  }

  int64_t integer(const Trial& trial, const char* name, int64_t least, int64_t most) const {
    const int64_t value = integer_param(params(trial), name);
    if (value < least || value > most) {
      refuse("parameter ", name, " must be from ", least, " to ", most, ", not ", value);
    }
    return value;
  }

 private:
  virtual Binding bind(const Invocation& call) const = 0;

  OpInfo op_;
};

/// The tensors along the first axis.
std::vector<Tensor> unstack(const Tensor& stack) {
  std::vector<Tensor> tensors(stack.shape[0]);
  auto* data = static_cast<std::byte*>(stack.data);
  for (Tensor& tensor : tensors) {
    tensor = Tensor::dense(data, stack.dtype, stack.extents().subspan(1), stack.device);
    data += tensor.size() * size_of(stack.dtype);
  }
  return tensors;
}

/// The shape is that of one candidate. The candidates, or their gradients, are one stacked operand.
class MultiplexSubject final : public OperatorSubject {
 public:
  enum class Pass { forward, gradient };

  MultiplexSubject(Pass pass, DType element)
      : OperatorSubject({.name = pass == Pass::forward ? "multiplex" : "multiplex-grad",
                         .dtype = element,
                         .defaults = {{"candidates", 3}, {"ids", "i32"}},
                         .examples = {{{"candidates", 1}}, {{"candidates", 4}, {"ids", "i64"}}}},
                        2),
        pass_(pass) {}

  Signature signature(const Trial& trial) const override {
    const Shape stacked = {candidates(trial), trial.shape[0], trial.shape[1]};
    const Operand ids{"ids", parse_dtype(word_param(params(trial), "ids")), {trial.shape[0]}};
    if (pass_ == Pass::forward) {
      return {{{"candidates", dtype(), stacked}, ids}, {{"out", dtype(), trial.shape}}};
    }
    return {{{"out_grad", dtype(), trial.shape}, ids}, {{"grads", dtype(), stacked}}};
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    Trial varied = trial;
    // Among rows of ones, a wrong row would not show.
    if (varied.inputs == Inputs::ones) varied.inputs = Inputs::plain;
    Subject::make_inputs(varied, inputs.first(1));
    const int64_t count = candidates(trial);
    for (int64_t row = 0; row < trial.shape[0]; ++row) {
      inputs[1].set_bits(row, pick(trial, 0, row, count));
    }
  }

 private:
  int64_t candidates(const Trial& trial) const { return integer(trial, "candidates", 1, 1 << 20); }

  Binding bind(const Invocation& call) const override {
    const Tensor& ids = call.inputs[1];
    return {pass_ == Pass::forward
                ? prepare_multiplex(unstack(call.inputs[0]), ids, call.outputs[0])
                : prepare_multiplex_grad(call.inputs[0], ids, unstack(call.outputs[0]))};
  }

  Pass pass_;
};

/// Values are the first `kinds` multiples of `step`, and the first `tokens` of those are erased.
class EraseSubject final : public OperatorSubject {
 public:
  explicit EraseSubject(DType element)
      : OperatorSubject({.name = "sequence-erase",
                         .dtype = element,
                         .defaults = {{"kinds", 1000}, {"levels", 1}, {"step", 1}, {"tokens", 100}},
                         .examples = {{{"tokens", 0}},
                                      {{"tokens", 1000}, {"levels", 2}},
                                      {{"tokens", 5000}, {"kinds", 9000}, {"step", 997}},
                                      {{"tokens", 1}, {"kinds", 2}, {"step", -1}, {"levels", 3}}}},
                        1) {}

  Signature signature(const Trial& trial) const override {
    const int64_t levels = integer(trial, "levels", 1, 16);
    Signature signature{{{"values", dtype(), trial.shape}, {"tokens", dtype(), {tokens(trial)}}}};
    int64_t sequences = trial.size() / 4;
    for (int64_t level = levels - 1; level >= 0; --level) {
      sequences = sequences / 4 + 1;
      signature.inputs.insert(signature.inputs.begin() + kFirstLevel,
                              {cat("lod", level), DType::i64, {sequences + 1}});
    }
    signature.outputs = {{"out", dtype(), trial.shape},
                         {"out_offsets", DType::i64, signature.inputs.back().shape}};
    return signature;
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    // So that every multiple fits the dtype.
    const int64_t longest_step =
        (dtype() == DType::i32 ? INT32_MAX : INT64_MAX) / std::max(kinds(trial), tokens(trial));
    const int64_t step = integer(trial, "step", -longest_step, longest_step);
    if (step == 0) refuse("parameter step must not be 0");
    for (int64_t i = 0, n = trial.size(), bound = kinds(trial); i < n; ++i) {
      inputs[0].set_bits(i, step * pick(trial, 0, i, bound));
    }
    for (int64_t i = 0; i < inputs[1].size(); ++i) inputs[1].set_bits(i, step * i);
    int64_t end = trial.size();
    for (size_t level = inputs.size() - 1; level >= kFirstLevel; --level) {
      fill_level(trial, level, end, inputs[level]);
      end = inputs[level].size() - 1;
    }
  }

 private:
  /// Among the inputs.
  static constexpr size_t kFirstLevel = 2;

  int64_t kinds(const Trial& trial) const { return integer(trial, "kinds", 1, INT32_MAX); }
  int64_t tokens(const Trial& trial) const { return integer(trial, "tokens", 0, 1 << 28); }

  /// Uneven: the offsets crowd towards 0, where sequences are short or empty.
  static void fill_level(const Trial& trial, uint64_t list, int64_t end, Array& level) {
    std::vector<int64_t> offsets = {0, end};
    for (int64_t i = 2; i < level.size(); ++i) {
      offsets.push_back(pick(trial, list, 2 * i, end + 1) >> pick(trial, list, 2 * i + 1, 6));
    }
    std::ranges::sort(offsets);
    std::memcpy(level.bytes.data(), offsets.data(), level.bytes.size());
  }

  Binding bind(const Invocation& call) const override {
    const Tensor& out = call.outputs[0];
    const int64_t first_kept = tokens(call.trial);
    int64_t erased = 0;
    for (int64_t i = 0, n = out.size(), bound = kinds(call.trial); i < n; ++i) {
      erased += pick(call.trial, 0, i, bound) < first_kept ? 1 : 0;
    }
    const std::span all(static_cast<std::byte*>(out.data), out.size() * size_of(out.dtype));
    const std::vector<Tensor> lod(call.inputs.begin() + kFirstLevel, call.inputs.end());
    return {prepare_sequence_erase({call.inputs[0], lod, call.inputs[1], out, call.outputs[1]}),
            all.last(erased * size_of(out.dtype))};
  }
};

}  // namespace

void add_operator_subjects(Subjects& subjects) {
  for (const auto pass : {MultiplexSubject::Pass::forward, MultiplexSubject::Pass::gradient}) {
    for (const DType dtype :
         {DType::f16, DType::bf16, DType::f32, DType::f64, DType::i32, DType::i64}) {
      subjects.push_back(std::make_shared<MultiplexSubject>(pass, dtype));
    }
  }
  for (const DType dtype : {DType::i32, DType::i64}) {
    subjects.push_back(std::make_shared<EraseSubject>(dtype));
  }
}

}  // namespace rngcheck::contracts
