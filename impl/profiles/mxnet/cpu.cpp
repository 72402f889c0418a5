#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "impl/profiles/common/twister_call.hpp"
#include "impl/profiles/mxnet/mxnet.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/standard_ops.hpp"
#include "impl/reference/mxnet.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::detail {
namespace {

using reference::Twister32;

constexpr uint16_t kFormatVersion = 1;

/// States are seeded when a call first reaches them, so reseeding costs nothing.
struct Pool {
  uint32_t key = 0;
  std::vector<Twister32> reached;

  void reach(int64_t count) {
    while (std::ssize(reached) < count) {
      reached.emplace_back(key + static_cast<uint32_t>(reached.size()));
    }
  }
};

class MxnetCpuCall final : public OrderedCall {
 public:
  MxnetCpuCall(int64_t n, const MxnetDraw& draw, Pool& pool)
      : OrderedCall(n),
        draw_(draw),
        sampler_(reference::mxnet::cpu_sampler(draw)),
        step_(mxnet_step(n, kMxnetCpuStates)),
        pool_(pool) {
    pool.reach((n + step_ - 1) / step_);
  }

 private:
  /// Calls `visit(engine, index, count)` for each state's share of the elements from `first` on,
  /// with `index` counted from there.
  void for_each_share(int64_t first, int64_t count, const auto& visit) {
    for (int64_t index = 0; index < count;) {
      const int64_t share = std::min(step_ - (first + index) % step_, count - index);
      visit(pool_.reached[(first + index) / step_], index, share);
      index += share;
    }
  }

  void skip(int64_t first, int64_t count) override {
    for_each_share(first, count, [&](Twister32& engine, int64_t /*index*/, int64_t share) {
      sampler_->skip(engine, share);
    });
  }

  void make(int64_t first, const Operands& part, const Execution& execution) override {
    if (part.out.device.is_cuda()) return make_on_gpu(first, part.out, execution);
    for_each_share(first, part.out.size(), [&](Twister32& engine, int64_t index, int64_t share) {
      for (int64_t i = index; i < index + share; ++i) {
        reference::store_bits(part.out, i, sampler_->next(engine));
      }
    });
  }

  void make_on_gpu(int64_t first, const Tensor& out, [[maybe_unused]] const Execution& execution) {
    std::vector<cuda::TwisterShare<uint32_t>> shares;
    for_each_share(first, out.size(), [&](Twister32& engine, int64_t index, int64_t share) {
      shares.push_back(share_of(engine, index, share));
    });
    if constexpr (kHasCuda) cuda::fill_mxnet_cpu(shares, draw_, out, execution);
    skip(first, out.size());
  }

  MxnetDraw draw_;
  reference::SamplerPtr<Twister32> sampler_;
  int64_t step_;
  Pool& pool_;
};

class MxnetCpuGenerator final : public ProfileGenerator {
 public:
  using ProfileGenerator::ProfileGenerator;

  std::vector<std::byte> save() const override {
    StateWriter writer;
    writer.header(profile().name, kFormatVersion);
    writer.number(pool_.key, 4);
    writer.number(pool_.reached.size(), 4);
    for (const Twister32& engine : pool_.reached) write_engine(writer, engine);
    return writer.take();
  }

  void restore(std::span<const std::byte> bytes) override {
    StateReader reader(bytes, profile().name);
    reader.header(kFormatVersion);
    Pool pool{.key = static_cast<uint32_t>(reader.number(4))};
    const uint64_t count = reader.number(4);
    if (count > kMxnetCpuStates) {
      refuse("the saved mxnet-cpu state is damaged: it has ", count, " engines, and a pool only ",
             kMxnetCpuStates);
    }
    reader.expect_remaining(count * kSavedEngineBytes<Twister32>);
    for (uint64_t i = 0; i < count; ++i) pool.reached.push_back(read_engine<Twister32>(reader));
    pool_ = std::move(pool);
  }

 private:
  void reseed(uint64_t seed, uint64_t /*subsequence*/) override {
    pool_.key = mxnet_key(seed, 0);
    pool_.reached.clear();
  }

  std::unique_ptr<Call> start(const Request& request) override {
    return std::make_unique<MxnetCpuCall>(request.n, mxnet_draw(request), pool_);
  }

  Pool pool_;
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile, const GeneratorOptions&) {
  return std::make_unique<MxnetCpuGenerator>(profile);
}

}  // namespace

Profile mxnet_cpu_profile() {
  const Flaw seeds{"seeds",
                   "State t of a seed is mt19937(127 * seed + t) in 32 bits, so neighbouring seeds "
                   "share most of their streams and a seed's top half is lost."};
  Profile profile{.name = "mxnet-cpu",
                  .summary = "MXNet 1.9.1 on a CPU, built with libstdc++",
                  .ops = mxnet_ops(kMxnetCpuStates, seeds),
                  .seeks_fast = false,
                  .factory = make_generator};
  for (OpInfo& op : profile.ops) {
    if (op.definition != &bits_op()) op.evidence = Evidence::real_run;
    if (op.definition == &normal_op())
      declare_libm_normal(op, libm_error(op.dtype == DType::f32 ? DType::f32 : DType::f64));
  }
  return profile;
}

}  // namespace rngcheck::detail
