#include "contracts/subjects/categorical_subject.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/laws/categorical.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/support/mix.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::contracts {
namespace {

bool has_logits(const Trial& trial) {
  static const OpInfo op{.name = "categorical", .defaults = {{"logits", 0}}};
  const int64_t flag = integer_param(op.complete(trial.setting.params), "logits");
  if (flag != 0 && flag != 1) refuse("parameter logits must be 0 or 1, not ", flag);
  return flag == 1;
}

/// The operator, prepared for the tensors of one call.
class Binding {
 public:
  explicit Binding(const Invocation& call) : numbers_(2 * call.outputs[0].size()) {
    const Tensor& out = call.outputs[0];
    uint64_t* seeds = numbers_.data();
    if (out.device.is_cuda()) {
      on_device_ = cuda::allocate(std::span(numbers_).size_bytes(), out.device.index);
      seeds = static_cast<uint64_t*>(on_device_.get());
    }
    const auto list = [&](uint64_t* first) {
      return Tensor::flat(first, DType::u64, out.size(), out.device);
    };
    prepared = portable::prepare_categorical(
        {call.inputs[0], list(seeds), list(seeds + out.size()), out, has_logits(call.trial)});
  }

  void place(std::span<const Row> rows, void* stream) {
    std::ranges::transform(rows, numbers_.begin(), &Row::seed);
    std::ranges::transform(rows, numbers_.begin() + std::ssize(rows), &Row::offset);
    if (on_device_ && !rows.empty())
      cuda::copy(on_device_.get(), numbers_.data(), std::span(numbers_).size_bytes(), stream);
  }

  std::unique_ptr<PreparedOperator> prepared;

 private:
  /// The seeds, and then the offsets.
  std::vector<uint64_t> numbers_;
  cuda::Handle on_device_{nullptr, nullptr};
};

class RowsState final : public State {
 public:
  RowsState() = default;
  /// For one call, with these rows in place of the usual ones.
  explicit RowsState(std::span<const Row> rows) : chosen_(rows.begin(), rows.end()) {}

  void seed(uint64_t seed, uint64_t /*subsequence*/) override { generator_.seed(seed); }
  uint64_t offset() const override { return generator_.position().offset; }
  void seek(uint64_t offset) override { generator_.seek(offset); }
  Bytes save() const override { return generator_.save(); }
  void restore(const Bytes& bytes) override { generator_.restore(bytes); }

  bool move_to_device() override { return is_replayed_ = true; }
  void before_replay(const Trial& trial, void* stream) override {
    last_->place(take_rows(trial), stream);
  }

  Binding& bind(const Invocation& call) {
    std::string key = to_text(call.trial);
    for (const Tensor& tensor : {call.inputs[0], call.outputs[0]})
      key += cat(' ', reinterpret_cast<uintptr_t>(tensor.data));
    return *(last_ = &bindings_.try_emplace(key, call).first->second);
  }

  void run(const Invocation& call) {
    Binding& binding = bind(call);
    if (!is_replayed_) binding.place(take_rows(call.trial), call.stream);
    binding.prepared->run(call.execution());
  }

 private:
  std::vector<Row> take_rows(const Trial& trial) {
    if (!chosen_.empty()) return chosen_;
    static const uint64_t step = RowSeeds(64).step;
    const Position start = generator_.reserve(kWordsPerBlock);
    std::vector<Row> rows(trial.shape.front());
    for (int64_t i = 0; i < std::ssize(rows); ++i)
      rows[i] = {i, start.seed + i * step, start.offset};
    return rows;
  }

  Generator generator_;
  std::vector<Row> chosen_;
  bool is_replayed_ = false;
  std::map<std::string, Binding> bindings_;
  Binding* last_ = nullptr;
};

SubjectInfo describe_categorical(DType dtype) {
  const Invariances any{.alignment = true, .strides = true, .launch = true};
  return {.name = cat("portable:categorical:", dtype),
          .backends = {Backend::reference, Backend::cpu, Backend::cuda},
          .sampled = Backend::cpu,
          .shapes = {.axes = {{.least = 0}, {.least = 2}}},
          .settings = {{}, {{{"logits", 1}}}},
          .has_offset = true,
          .seeking = Seeking::jumps,
          .per_row = true,
          .accepts = any,
          .promises = any};
}

class CategoricalSubject final : public Subject {
 public:
  explicit CategoricalSubject(DType dtype) : Subject(describe_categorical(dtype)), dtype_(dtype) {}

  Signature signature(const Trial& trial) const override {
    if (trial.shape.size() != 2 || trial.part)
      refuse(info.name, " takes a whole shape of rows and classes, not [", join(trial.shape), "]");
    return {{{"weights", dtype_, trial.shape}}, {{"out", DType::i64, {trial.shape.front()}}}};
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    const bool logits = has_logits(trial);
    const int64_t classes = trial.shape.back();
    for (int64_t i = 0, size = inputs[0].size(); i < size; ++i) {
      const uint64_t hash = mix(i + 1);
      // In 256ths of an octave. With edges, each row has a scale of its own, down to subnormals.
      int64_t height = -static_cast<int64_t>(hash % 1024);
      if (trial.inputs == Inputs::edges) height += 256 * row_exponent(i / classes);
      // It leaves a row at least one class.
      const bool is_masked = i % classes % 2 == 1 && hash >> 61 == 0;
      const double weight =
          std::ldexp(1 + static_cast<double>(height & 255) / 256, static_cast<int>(height >> 8));
      const double logit = static_cast<double>(height) / 384;
      inputs[0].set_value(i, logits ? (is_masked ? -INFINITY : logit) : (is_masked ? 0 : weight));
    }
  }

  std::unique_ptr<State> make_state(const Setting& /*setting*/) const override {
    return std::make_unique<RowsState>();
  }

  uint64_t advance(const Trial& /*trial*/) const override { return kWordsPerBlock; }

  void run(State& state, const Invocation& call) const override {
    static_cast<RowsState&>(state).run(call);
  }

  /// Its memory is allocated first, which a capture would forbid.
  std::function<void()> capture(State& state, const Invocation& call) const override {
    static_cast<RowsState&>(state).bind(call);
    return {};
  }

  std::vector<Array> run_rows(const Target& target, const Trial& trial,
                              std::span<const Row> rows) const override {
    Trial own = trial;
    own.shape.front() = std::ssize(rows);
    std::vector<int64_t> indices(rows.size());
    std::ranges::transform(rows, indices.begin(), &Row::index);
    Rig rig(target, own);
    rig.replace_input(0, take_rows(weights_of(trial), indices));
    RowsState state(rows);
    rig.run(state);
    return rig.outputs();
  }

  Expected expectation(const Trial& trial) const override {
    const Array given = weights_of(trial);
    const bool logits = has_logits(trial);
    std::vector<double> weights(given.size());
    for (int64_t i = 0; i < std::ssize(weights); ++i)
      weights[i] = logits ? std::exp(given.value(i)) : given.value(i);
    std::vector<int64_t> row_of(trial.shape.front());
    std::iota(row_of.begin(), row_of.end(), 0);
    return make_categorical(trial.shape.back(), weights, std::move(row_of));
  }

 private:
  int64_t row_exponent(int64_t row) const {
    const auto [least, most] = dtype_ == DType::f16 ? std::pair(-20, 14) : std::pair(-129, 126);
    return least + static_cast<int64_t>(mix(~row) % (most - least + 1));
  }

  Array weights_of(const Trial& trial) const {
    Array weights(signature(trial).inputs.front());
    make_inputs(trial, {&weights, 1});
    return weights;
  }

  DType dtype_;
};

}  // namespace

void add_categorical_subjects(Subjects& subjects) {
  for (const DType dtype : {DType::f16, DType::bf16, DType::f32})
    subjects.push_back(std::make_shared<CategoricalSubject>(dtype));
}

}  // namespace rngcheck::contracts
