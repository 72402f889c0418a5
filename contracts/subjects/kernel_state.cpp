#include "contracts/subjects/kernel_state.hpp"

#include <cstring>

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

class OpaqueState final : public KernelState {
 public:
  explicit OpaqueState(const rngcheck_state_type& type)
      : type_(type), state_(nullptr, type.destroy) {}

  void seed(uint64_t seed, uint64_t subsequence) override {
    state_.reset(type_.create(seed, subsequence));
    if (!state_) throw SubjectFault("its state's `create` returned null");
  }
  Bytes save() const override {
    Bytes bytes(type_.save(state_.get(), nullptr, 0));
    type_.save(state_.get(), bytes.data(), bytes.size());
    return bytes;
  }
  void restore(const Bytes& bytes) override {
    if (!state_) seed(0, 0);
    if (const int status = type_.restore(state_.get(), bytes.data(), bytes.size()); status != 0) {
      throw SubjectFault(
          cat("its state's `restore` returned ", status, " for bytes from its own `save`"));
    }
  }
  void lend(rngcheck_call& call) const override { call.state = state_.get(); }

 private:
  const rngcheck_state_type& type_;
  std::unique_ptr<void, void (*)(void*)> state_;
};

}  // namespace

std::unique_ptr<KernelState> make_position_state(std::function<uint64_t(const Trial&)> advance,
                                                 bool readable_on_device) {
  return std::make_unique<PositionState>(std::move(advance), readable_on_device);
}

std::unique_ptr<KernelState> make_opaque_state(const rngcheck_state_type& type) {
  return std::make_unique<OpaqueState>(type);
}

}  // namespace rngcheck::contracts
