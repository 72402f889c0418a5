#include "contracts/calling/batch.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/device/values.hpp"
#include "contracts/support/stopwatch.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int64_t kMostCalls = 64;
constexpr int64_t kMostBytes = int64_t{16} << 20;
/// A bulk's batch is all that runs, and may have half of the room.
constexpr int64_t kMostBulkCalls = 16;
/// A longer call gains nothing, and many of them could be taken for a hang.
constexpr double kLongestCall = 0.005;
/// A few stray stores land here, and not in another call's output.
constexpr int64_t kGap = 512;

int64_t bytes_of(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype); }

bool is_bulk(const Rig& rig) { return rig.trial().experiment.kind == Experiment::Kind::bulk; }

int64_t most_calls(const Rig& rig) {
  const Subject& subject = rig.target().subject;
  // A state of the subject's own may be in use on the device until the call ends.
  const bool is_safe = subject.info.allocates_outputs
                           ? !subject.memo.reuses_outputs
                           : subject.info.state_is_ours && !subject.info.per_row;
  if (!is_safe || !rig.target().handling.judges_on_gpu || rig.trial().placement != Placement{})
    return 0;
  // No supervisor times a callable, so its first calls need not be known to be short.
  if (std::isinf(rig.fastest_call()) && subject.info.allocates_outputs) return 2;
  if (rig.fastest_call() >= kLongestCall) return 0;
  return is_bulk(rig) ? kMostBulkCalls : kMostCalls;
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

const GuardedBuffer& Batch::Row::model() const { return *rig->output_buffers().at(output); }

int64_t Batch::capacity(std::span<Rig* const> rigs) {
  int64_t calls = kMostCalls;
  int64_t bytes = 1;
  for (const Rig* rig : rigs) {
    calls = std::min(calls, most_calls(*rig));
    for (const auto& buffer : rig->output_buffers()) bytes += bytes_of(buffer->tensor());
  }
  if (calls == 0) return 0;
  const auto room = is_bulk(*rigs.front()) ? static_cast<int64_t>(device::room() / 2) : kMostBytes;
  return std::min(calls, room / bytes);
}

Batch::Batch(std::span<Rig* const> kept, int64_t calls, bool keeps_all)
    : rigs_(kept.begin(), kept.end()), calls_(calls), stream_(kept.front()->stream()) {
  int64_t bytes = 0;
  for (const Rig* rig : kept) {
    for (size_t output = 0; output < rig->output_buffers().size(); ++output) {
      if (!keeps_all && std::cmp_not_equal(output, rig->trial().output)) continue;
      const int64_t stride =
          (bytes_of(rig->output_buffers()[output]->tensor()) + 255) / 256 * 256 + kGap;
      rows_.push_back({rig, output, std::exchange(bytes, bytes + calls * stride), stride});
    }
  }
  // Nothing calls the subject while a bulk's outputs are judged, and a copy would take as long.
  const Target& target = kept.front()->target();
  if (is_bulk(*kept.front()) && target.subject.info.allocates_outputs) return;
  places_ = std::make_unique<GuardedBuffer>(Operand{"batch", DType::u8, {bytes}}, Placement{},
                                            Backend::cuda, stream_, target.handling);
}

bool Batch::fill(std::span<Rig* const> others, const std::function<void()>& calls) {
  std::vector<Rig*> members(others.begin(), others.end());
  members.insert(members.end(), rigs_.begin(), rigs_.end());
  const bool is_lent = rigs_.front()->target().subject.info.allocates_outputs;
  if (!is_lent) places_->fill(0);
  double seconds = 0;
  rigs_.front()->watch([&] {
    const Stopwatch watch;
    const Membership membership(std::move(members), *this);
    calls();
    cuda::synchronize_device(0);
    seconds = watch.seconds();
  });
  for (Rig* rig : rigs_) rig->limit_fastest_call(seconds / static_cast<double>(calls_));
  if (!are_loans_apart()) {
    for (const Rig* rig : rigs_) rig->target().subject.memo.reuses_outputs = true;
    return false;
  }
  if (places_ && is_lent) copy_loans();
  return true;
}

void Batch::queue(const Rig& rig, State& state, Invocation call) {
  std::vector<Tensor> outputs(call.outputs.begin(), call.outputs.end());
  std::vector<std::byte*> own(outputs.size());
  for (const Row& row : rows_) {
    if (row.rig != &rig || !places_) continue;
    outputs[row.output].data = own[row.output] = static_cast<std::byte*>(places_->tensor().data) +
                                                 row.first + std::ssize(row.views) * row.stride;
  }
  std::vector<Lent> lent;
  call.outputs = outputs;
  call.stream = stream_;
  call.lent = &lent;
  rig.target().subject.run(state, call);
  for (Row& row : rows_) {
    if (row.rig != &rig) continue;
    const Tensor& output = places_ ? outputs[row.output] : lent.at(row.output).tensor;
    row.views.emplace_back(row.model().operand(), output.data, places_ || output.device.is_cuda());
  }
  for (size_t i = 0; i < lent.size(); ++i) loans_.push_back({std::move(lent[i]), own[i]});
}

bool Batch::are_loans_apart() {
  std::ranges::sort(loans_, {}, [](const Loan& loan) { return loan.output.tensor.data; });
  uintptr_t end = 0;
  for (const Loan& loan : loans_) {
    const Tensor& tensor = loan.output.tensor;
    if (tensor.size() == 0) continue;
    const auto begin = reinterpret_cast<uintptr_t>(tensor.data);
    // One that is strided or on another GPU is delivered call by call too.
    if (begin < end || !tensor.is_dense() || (tensor.device.is_cuda() && tensor.device.index != 0))
      return false;
    end = begin + bytes_of(tensor);
  }
  return true;
}

void Batch::copy_loans() {
  std::vector<device::Move> moves;
  for (const auto& [output, place] : loans_) {
    const Tensor& from = output.tensor;
    if (place == nullptr) continue;
    if (from.device.is_cuda()) {
      moves.push_back({place, static_cast<const std::byte*>(from.data), bytes_of(from)});
    } else if (from.size() > 0) {
      device::copy(place, from.data, bytes_of(from));
    }
  }
  device::gather(moves);
  loans_.clear();
}

void Batch::fetch_if_short() {
  const auto is_long = [](const Row& row) { return row.model().is_judged_on_gpu(); };
  if (!places_ || std::ranges::any_of(rows_, is_long)) return;
  const std::byte* const on_host = places_->read().bytes.data();
  for (Row& row : rows_) {
    for (int64_t call = 0; ArrayView& view : row.views)
      view = {row.model().operand(), on_host + row.first + call++ * row.stride, false};
  }
}

ArrayView Batch::output(const Rig& rig, size_t index, int64_t call) const {
  const auto row = std::ranges::find_if(
      rows_, [&](const Row& each) { return each.rig == &rig && each.output == index; });
  return rows_.at(row - rows_.begin()).views.at(call);
}

}  // namespace rngcheck::contracts
