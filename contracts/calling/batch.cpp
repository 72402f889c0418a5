#include "contracts/calling/batch.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int64_t kMostCalls = 64;
constexpr int64_t kMostBytes = int64_t{16} << 20;
/// A longer call gains nothing, and many of them could be taken for a hang.
constexpr double kLongestCall = 0.005;
/// A few stray stores land here, and not in another call's output.
constexpr int64_t kGap = 512;

int64_t bytes_of(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype); }

bool can_queue(const Rig& rig) {
  const Subject& subject = rig.target().subject;
  // A state of the subject's own may be in use on the device until the call ends.
  const bool is_safe = subject.info.allocates_outputs
                           ? !subject.memo.reuses_outputs
                           : subject.info.state_is_ours && !subject.info.per_row;
  return is_safe && rig.target().handling.judges_on_gpu && rig.trial().placement == Placement{} &&
         rig.fastest_call() < kLongestCall;
}

/// Rigs are in a batch for as long as this lives.
class Membership {
 public:
  Membership(std::vector<Rig*> rigs, Batch& batch) : rigs_(std::move(rigs)) {
    for (Rig* rig : rigs_) rig->join(&batch);
  }
  ~Membership() {
    for (Rig* rig : rigs_) rig->join(nullptr);
  }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;

 private:
  std::vector<Rig*> rigs_;
};

}  // namespace

int64_t Batch::capacity(std::span<Rig* const> rigs) {
  int64_t bytes = 1;
  for (const Rig* rig : rigs) {
    if (!can_queue(*rig)) return 0;
    for (const auto& buffer : rig->output_buffers()) bytes += bytes_of(buffer->tensor());
  }
  return std::min(kMostCalls, kMostBytes / bytes);
}

Batch::Batch(std::span<Rig* const> kept, int64_t calls) : stream_(kept.front()->stream()) {
  int64_t bytes = 0;
  for (Rig* rig : kept) {
    const GuardedBuffer& model = *rig->output_buffers().at(rig->trial().output);
    const int64_t stride = (bytes_of(model.tensor()) + 255) / 256 * 256 + kGap;
    rows_.push_back({rig, &model, std::exchange(bytes, bytes + calls * stride), stride});
  }
  places_ =
      std::make_unique<GuardedBuffer>(Operand{"batch", DType::u8, {bytes}}, Placement{},
                                      Backend::cuda, stream_, kept.front()->target().handling);
}

std::byte* Batch::place(const Row& row, int64_t call) const {
  return static_cast<std::byte*>(places_->tensor().data) + row.first + call * row.stride;
}

bool Batch::fill(std::span<Rig* const> others, const std::function<void()>& calls) {
  std::vector<Rig*> rigs(others.begin(), others.end());
  for (const Row& row : rows_) rigs.push_back(row.rig);
  Rig& first = *rows_.front().rig;
  const Subject& subject = first.target().subject;
  if (!subject.info.allocates_outputs) places_->fill(0);
  first.watch([&] {
    const Membership members(std::move(rigs), *this);
    calls();
  });
  if (subject.info.allocates_outputs && !collect_loans()) {
    for (const Row& row : rows_) row.rig->target().subject.memo.reuses_outputs = true;
    return false;
  }
  if (std::ranges::none_of(rows_, [](const Row& row) { return row.model->is_judged_on_gpu(); }))
    on_host_ = &places_->read();
  return true;
}

void Batch::queue(const Rig& rig, State& state, Invocation call) {
  const auto row = std::ranges::find(rows_, &rig, &Row::rig);
  std::byte* const own = row != rows_.end() ? place(*row, row->used++) : nullptr;
  std::vector<Tensor> outputs(call.outputs.begin(), call.outputs.end());
  if (own != nullptr) outputs[call.trial.output].data = own;
  std::vector<Lent> lent;
  call.outputs = outputs;
  call.stream = stream_;
  call.lent = &lent;
  rig.target().subject.run(state, call);
  for (int output = 0; output < std::ssize(lent); ++output)
    loans_.push_back({std::move(lent[output]), output == call.trial.output ? own : nullptr});
}

bool Batch::collect_loans() {
  std::vector<Loan> loans = std::move(loans_);
  std::ranges::sort(loans, {}, [](const Loan& loan) { return loan.output.tensor.data; });
  cuda::synchronize_device(0);
  uintptr_t end = 0;
  bool are_apart = true;
  for (const auto& [output, own] : loans) {
    const auto begin = reinterpret_cast<uintptr_t>(output.tensor.data);
    if (output.tensor.size() == 0) continue;
    are_apart = are_apart && begin >= end && output.tensor.is_dense();
    end = begin + bytes_of(output.tensor);
    if (are_apart && own != nullptr)
      cuda::copy(own, output.tensor.data, bytes_of(output.tensor), stream_);
  }
  cuda::synchronize(stream_);
  return are_apart;
}

ArrayView Batch::output(size_t rig, int64_t call) const {
  const Row& row = rows_.at(rig);
  if (on_host_ == nullptr) return {row.model->operand(), place(row, call), true};
  return {row.model->operand(), on_host_->bytes.data() + row.first + call * row.stride, false};
}

}  // namespace rngcheck::contracts
