#include <algorithm>
#include <cstdint>
#include <memory>
#include "impl/base/curand_backends.hpp"
#include "impl/base/curand_constants.hpp"
#include "impl/profiles/common/offset_generator.hpp"
#include "impl/profiles/common/op_table.hpp"
#include "impl/profiles/profiles.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

/// The furthest that a seek may ask an engine to step: minutes of work on a CPU.
constexpr uint64_t kFurthestSlowSeek = uint64_t{1} << 36;

struct Fills {
  CurandFill on_host;
  CurandFill on_device;
};

CurandFill make_device_fill(CurandEngine engine) {
  if constexpr (kHasCuda) {
    if (engine == CurandEngine::mtgp32) return cuda::make_curand_mtgp32_fill();
    return engine == CurandEngine::philox ? cuda::fill_curand_philox : cuda::fill_curand_xorwow;
  }
  return nullptr;
}

class CurandCall : public Call {
 public:
  CurandCall(Fills& fills, uint64_t seed, uint64_t offset)
      : fills_(fills), seed_(seed), offset_(offset) {}

  void write(int64_t first, const Operands& part, const Execution& execution) override {
    const Tensor& out = part.out;
    if (out.size() == 0) return;
    if (out.device.is_cuda()) cuda::require_device(out.device.index);
    (out.device.is_cuda() ? fills_.on_device : fills_.on_host)(seed_, offset_ + first, out,
                                                               execution);
  }

 private:
  Fills& fills_;
  uint64_t seed_;
  uint64_t offset_;
};

void validate_bits(const Request& /*request*/) {}

void validate_uniform(const Request& request) {
  const double low = real_param(request.params, "low");
  const double high = real_param(request.params, "high");
  if (low != 0 || high != 1) {
    refuse("cuRAND's uniform has only low=0 and high=1, not low=", low, " and high=", high);
  }
}

void declare_uniform(OpInfo& op) {
  op.examples.clear();
  op.flaws = {{"range", "cuRAND's uniform is in (0, 1], so its highest words give exactly 1."}};
}

/// The output's dtype tells the back ends what to draw, so a rule only refuses bad parameters.
using Rule = void (*)(const Request&);

const OpTable<Rule>& ops() {
  static const OpTable<Rule> table = {
      {bits_op(), {DType::u32}, validate_bits},
      {uniform_op(), {DType::f32}, validate_uniform, declare_uniform},
  };
  return table;
}

class CurandGenerator : public OffsetGenerator {
 public:
  CurandGenerator(const Profile& profile, CurandEngine engine)
      : OffsetGenerator(profile),
        fills_{reference::make_curand_fill(engine), make_device_fill(engine)} {}

  void seek(uint64_t target) override {
    const uint64_t furthest = std::max(offset(), kFurthestSlowSeek);
    if (!profile().seeks_fast && target > furthest) {
      refuse(profile().name, " has no skip-ahead and would step through all ", target,
             " words; use an offset up to ", furthest);
    }
    OffsetGenerator::seek(target);
  }

 private:
  uint64_t advance_of(const Request& request) const override { return request.n; }

  std::unique_ptr<Call> start(const Request& request) override {
    rule_for(ops(), request)(request);
    const SeedAndOffset from = reserve(request.n);
    return std::make_unique<CurandCall>(fills_, from.seed, from.offset);
  }

  Fills fills_;
};

/// `round` is the number of words after which the first subsequence or stream has its next turn.
template <CurandEngine kEngine>
Profile curand_profile(std::string_view name, std::string_view generator, int64_t round) {
  return {.name = cat("curand-", name),
          .summary = cat("cuRAND 10.4.0's host API with ", generator, ", in its default ordering"),
          .ops = declared_ops(ops(),
                              [round](OpInfo& op) {
                                op.invariances.split_multiple = 1;
                                op.edge_sizes = {round};
                              }),
          .offset_multiple = 1,
          .factory = [](const Profile& profile,
                        const GeneratorOptions&) -> std::unique_ptr<ProfileGenerator> {
            return std::make_unique<CurandGenerator>(profile, kEngine);
          }};
}

}  // namespace

Profile curand_philox_profile() {
  return curand_profile<CurandEngine::philox>("philox", "Philox4x32-10",
                                              4 * kCurandPhiloxSubsequences);
}

Profile curand_xorwow_profile() {
  Profile profile =
      curand_profile<CurandEngine::xorwow>("xorwow", "XORWOW", kCurandXorwowSubsequences);
  profile.ops.back().flaws.front().witness = "shape=1 seed=0 offset=138334094";
  return profile;
}

Profile curand_mtgp32_profile() {
  constexpr int64_t kRound = kCurandMtgp32Streams * kCurandMtgp32Turn;
  Profile profile = curand_profile<CurandEngine::mtgp32>("mtgp32", "MTGP32", kRound);
  profile.seeks_fast = false;
  profile.ops.back().flaws.front().witness = "shape=1 seed=0 offset=362395";
  profile.ops.push_back(profile.ops.back());
  profile.ops.back().dtype = DType::f64;
  profile.ops.back().flaws.front().witness = "shape=1 seed=186 offset=607765";
  for (OpInfo& op : profile.ops) {
    op.flaws.push_back({"seeds",
                        "cuRAND folds an MTGP32 seed to the XOR of its halves, so seeds such as 1 "
                        "and 2^32 give the same stream.",
                        "shape=512 test=flip:4294967297"});
  }
  return profile;
}

}  // namespace rngcheck::detail
