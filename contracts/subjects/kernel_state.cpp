#include "contracts/subjects/kernel_state.hpp"

#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "contracts/subjects/kernel_callback.hpp"

namespace rngcheck::contracts {
namespace {

class PositionState final : public KernelState {
 public:
  PositionState(std::function<uint64_t(const Trial&)> advance, bool readable_on_device)
      : advance_(std::move(advance)), readable_on_device_(readable_on_device) {}

  void seed(uint64_t seed, uint64_t subsequence) override { position_ = {seed, 0, subsequence}; }
  uint64_t offset() const override { return position_.offset; }
  void seek(uint64_t offset) override { position_.offset = offset; }

  // These bytes only ever travel between processes of one run.
  Bytes save() const override {
    const auto bytes = std::as_bytes(std::span(&position_, 1));
    return {bytes.begin(), bytes.end()};
  }
  void restore(const Bytes& bytes) override {
    if (bytes.size() != sizeof(position_)) refuse("a position has ", sizeof(position_), " bytes");
    std::memcpy(&position_, bytes.data(), bytes.size());
  }

  bool move_to_device() override {
    if (readable_on_device_) on_device_ = cuda::allocate(sizeof(position_), 0);
    return readable_on_device_;
  }
  void before_replay(const Trial& trial, void* stream) override {
    if (!on_device_) return;
    cuda::copy(on_device_->get(), &position_, sizeof(position_), stream);
    cuda::synchronize(stream);
    position_.offset += advance_(trial);
  }

  void lend(rngcheck_call& call) const override {
    call.position = position_;
    if (on_device_) call.device_position = static_cast<const rngcheck_position*>(on_device_->get());
  }
  void called(const Trial& trial) override {
    // A captured call draws nothing until it is replayed.
    if (!on_device_) position_.offset += advance_(trial);
  }

 private:
  std::function<uint64_t(const Trial&)> advance_;
  bool readable_on_device_;
  rngcheck_position position_{};
  std::optional<cuda::Handle> on_device_;
};

class RowsState final : public KernelState {
 public:
  explicit RowsState(std::span<const Row> rows) {
    for (const Row& row : rows) positions_.push_back({row.seed, row.offset, 0});
  }

  std::vector<rngcheck_position> row_positions(const rngcheck_call& /*call*/) const override {
    return positions_;
  }

 private:
  std::vector<rngcheck_position> positions_;
};

class OpaqueState final : public KernelState {
 public:
  explicit OpaqueState(const rngcheck_state_type& type) : type_(type) {}
  OpaqueState(const OpaqueState&) = delete;
  OpaqueState& operator=(const OpaqueState&) = delete;
  ~OpaqueState() override {
    try {
      destroy();
    } catch (const SubjectFault&) {
      unreported() = {&type_, std::current_exception()};
    }
  }

  void seed(uint64_t seed, uint64_t subsequence) override {
    if (const auto [type, thrown] = std::exchange(unreported(), {}); type == &type_)
      std::rethrow_exception(thrown);
    destroy();
    state_ = guarded(cat("its state's `create`, for seed ", seed, ','), nullptr,
                     [&] { return type_.create(seed, subsequence); });
    if (state_ == nullptr) throw SubjectFault("its state's `create` returned null");
  }
  Bytes save() const override {
    size_t written = 0;
    Bytes bytes = guarded("its state's `save`", nullptr, [&] {
      Bytes room(type_.save(state_, nullptr, 0));
      written = type_.save(state_, room.data(), room.size());
      return room;
    });
    if (written > bytes.size()) {
      throw SubjectFault(
          cat("its state's `save` asked for ", bytes.size(), " bytes, and then for ", written));
    }
    return bytes;
  }
  void restore(const Bytes& bytes) override {
    if (state_ == nullptr) seed(0, 0);
    const int status = guarded("its state's `restore`", nullptr,
                               [&] { return type_.restore(state_, bytes.data(), bytes.size()); });
    if (status != 0) {
      throw SubjectFault(
          cat("its state's `restore` returned ", status, " for bytes from its own `save`"));
    }
  }
  void lend(rngcheck_call& call) const override { call.state = state_; }

 private:
  /// What `destroy` threw in a destructor, for the next state of that type to report.
  static std::pair<const rngcheck_state_type*, std::exception_ptr>& unreported() {
    thread_local std::pair<const rngcheck_state_type*, std::exception_ptr> thrown;
    return thrown;
  }

  void destroy() {
    if (state_ == nullptr) return;
    guarded("its state's `destroy`", nullptr,
            [&] { type_.destroy(std::exchange(state_, nullptr)); });
  }

  const rngcheck_state_type& type_;
  void* state_ = nullptr;
};

}  // namespace

std::unique_ptr<KernelState> make_position_state(std::function<uint64_t(const Trial&)> advance,
                                                 bool readable_on_device) {
  return std::make_unique<PositionState>(std::move(advance), readable_on_device);
}

std::vector<rngcheck_position> KernelState::row_positions(const rngcheck_call& call) const {
  static const uint64_t step = RowSeeds(64).step;
  std::vector<rngcheck_position> positions(call.shape[0], call.position);
  for (size_t row = 0; row < positions.size(); ++row) positions[row].seed += row * step;
  return positions;
}

std::unique_ptr<KernelState> make_rows_state(std::span<const Row> rows) {
  return std::make_unique<RowsState>(rows);
}

std::unique_ptr<KernelState> make_opaque_state(const rngcheck_state_type& type) {
  return std::make_unique<OpaqueState>(type);
}

}  // namespace rngcheck::contracts
