#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "impl/cuda/mxnet_pool.hpp"
#include "impl/profiles/common/ordered_call.hpp"
#include "impl/profiles/mxnet/gpu_pool.hpp"
#include "impl/profiles/mxnet/mxnet.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/reference/mxnet.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::detail {
namespace {

constexpr uint16_t kFormatVersion = 1;
constexpr uint32_t kPools = 4;

/// It reads a copy of the pool as it was before the call.
class MxnetCudaCall final : public OrderedCall {
 public:
  MxnetCudaCall(int64_t n, const MxnetDraw& draw, uint32_t key, MxnetGpuPool pool)
      : OrderedCall(n), draw_(draw), key_(key), pool_(std::move(pool)) {}

 private:
  void skip(int64_t /*first*/, int64_t /*count*/) override {}

  void make(int64_t first, const Operands& part,
            [[maybe_unused]] const Execution& execution) override {
    const int64_t step = mxnet_step(size(), kMxnetGpuStates);
    const int64_t last = first + part.out.size();
    int64_t begin = first;
    for (const MxnetGpuPool::Run& run : pool_.runs()) {
      const int64_t end = std::min(run.end * step, last);
      if (end <= begin) continue;
      const MxnetStates states{key_, run.cursor.position, run.cursor.spare(draw_.dtype)};
      if (!part.out.device.is_cuda()) {
        reference::mxnet::fill_gpu(draw_, states, step, begin, end, first, part.out);
      } else if constexpr (kHasCuda) {
        cuda::fill_mxnet_gpu(draw_, states, step, begin, end, first, part.out, execution);
      }
      begin = end;
    }
  }

  MxnetDraw draw_;
  uint32_t key_;
  MxnetGpuPool pool_;
};

class MxnetCudaGenerator final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  std::vector<std::byte> save() const override {
    StateWriter writer;
    writer.header(profile().name, kFormatVersion);
    writer.number(state_.seed, 4);
    writer.number(state_.last_pool, 1);
    for (const MxnetGpuPool& pool : state_.pools) pool.write(writer);
    return writer.take();
  }

  void restore(std::span<const std::byte> bytes) override {
    StateReader reader(bytes, profile().name);
    reader.header(kFormatVersion);
    State state{.seed = static_cast<uint32_t>(reader.number(4)),
                .last_pool = static_cast<uint32_t>(reader.number(1))};
    if (state.last_pool >= kPools) {
      refuse("the saved mxnet-cuda state is damaged: it is at pool ", state.last_pool, " of ",
             kPools);
    }
    for (MxnetGpuPool& pool : state.pools) pool = MxnetGpuPool::read(reader);
    reader.expect_remaining(0);
    state_ = std::move(state);
  }

 private:
  struct State {
    uint32_t seed = 0;
    /// Calls take the pools in turn, and the first takes pool 1.
    uint32_t last_pool = 0;
    std::array<MxnetGpuPool, kPools> pools;
  };

  void reseed(uint64_t seed, uint64_t /*subsequence*/) override {
    state_ = {.seed = static_cast<uint32_t>(seed)};
  }

  std::unique_ptr<Call> start(const Request& request) override {
    const MxnetDraw draw = mxnet_draw(request);
    const uint32_t turn = (state_.last_pool + 1) % kPools;
    MxnetGpuPool& pool = state_.pools[turn];
    auto call =
        std::make_unique<MxnetCudaCall>(request.n, draw, mxnet_key(state_.seed, turn), pool);
    pool = pool.after(draw, request.n);
    state_.last_pool = turn;
    return call;
  }

  State state_;
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile, const GeneratorOptions&) {
  return std::make_unique<MxnetCudaGenerator>(profile);
}

}  // namespace

Profile mxnet_cuda_profile() {
  const Flaw seeds{"seeds", "MXNet keeps only the low 32 bits of a seed."};
  Profile profile{.name = "mxnet-cuda",
                  .summary = "MXNet 1.9.1 on its first GPU",
                  .ops = mxnet_ops(kMxnetGpuStates, seeds),
                  .factory = make_generator};
  for (OpInfo& op : profile.ops) {
    if (op.dtype != DType::f32) op.evidence = Evidence::reading_only;
  }
  return profile;
}

}  // namespace rngcheck::detail
