// Every random stream behind one run-time interface, chosen by name:
//
//   auto generator = find_profile("portable").make_generator({});
//   generator->seed(42);
//   generator->draw({"normal", DType::f32, n, {{"std", 0.02}}}, {.out = tensor});
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/law.hpp"
#include "rngcheck/params.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck {

/// What one call draws.
struct Request {
  std::string op;
  DType dtype = DType::f32;
  int64_t n = 0;
  /// Those left out take the op's defaults.
  Params params;
};

struct Operands {
  Tensor out;
  /// Dropout's input, which may be `out` itself.
  std::optional<Tensor> input;
  /// Dropout's mask, u8, if wanted: 1 where kept.
  std::optional<Tensor> mask;
};

/// Two values agree if they are within `absolute` plus `ulps` spacings of their dtype.
struct Tolerance {
  double absolute = 0;
  double ulps = 0;
};

/// What an implementation's output does not depend on.
struct Invariances {
  bool alignment = false;
  /// Elements follow logical row-major order whatever the strides.
  bool strides = false;
  /// The number of threads or thread blocks.
  bool launch = false;
  /// The first output may be the first input.
  bool in_place = false;
  /// Two calls equal one long call when the first has a multiple of this many elements; 0 if not.
  int64_t split_multiple = 0;
};

/// A fault of the original that its model reproduces: `contract` must fail.
struct Flaw {
  std::string contract;
  std::string why;
  /// An input that shows it, in the words of a report, if a quick check would not come across one.
  std::string witness;
};

enum class Evidence { own_stream, real_run, published_values, reading_only };

namespace detail {
struct OpDefinition;
}

/// One op in one dtype.
struct OpInfo {
  std::string name;
  DType dtype = DType::f32;
  /// Every parameter that the op takes.
  Params defaults;
  /// Valid settings besides the defaults, for `check` and the golden store.
  std::vector<Params> examples;
  /// The reference first.
  std::vector<Backend> backends;
  Invariances invariances;
  /// How far CUDA may be from the reference under complete parameters; unset if bit-exact.
  std::function<Tolerance(const Params&)> tolerance;
  std::vector<Flaw> flaws;
  Evidence evidence = Evidence::own_stream;
  /// Sizes at which the layout changes, beyond the powers of two that every op is tried at.
  std::vector<int64_t> edge_sizes;
  /// Its operands and law. If null, those of the standard op with its name.
  const detail::OpDefinition* definition = nullptr;
  /// Like the original, it calls the C library's f64 `log`, so its last bits are that library's.
  bool follows_libm = false;
  /// The longest call.
  int64_t most_elements = INT64_MAX;

  bool takes_input() const;
  /// `params` with defaults for the rest. Refuses a name that the op does not take.
  Params complete(const Params& params) const;
  /// The distribution that the op promises under complete parameters. Throws if it is no `Law`.
  Law law(const Params& params) const;
};

/// A part of a call starts at a multiple of this many elements, and only the last may end off one.
inline constexpr int64_t kPartMultiple = 16;

/// One call, written in parts so that its output need not fit in memory.
class Call {
 public:
  virtual ~Call() = default;
  /// Writes elements [first, first + part.out.size()). Parts ascend, and may leave gaps.
  virtual void write(int64_t first, const Operands& part, const Execution& execution) = 0;
  /// Leaves the generator as the whole call would, whichever parts were written.
  virtual void finish() {}
};

class Profile;

/// A profile's generator. Its state belongs to no back end: each call may use another.
class ProfileGenerator {
 public:
  explicit ProfileGenerator(const Profile& profile) : profile_(profile) {}
  virtual ~ProfileGenerator() = default;

  const Profile& profile() const { return profile_; }

  /// Restarts the stream. Refuses a subsequence other than 0 if the profile has none.
  void seed(uint64_t seed, uint64_t subsequence = 0);

  // Only for a profile that has an offset; any other refuses.
  virtual uint64_t offset() const;
  virtual void seek(uint64_t offset);
  /// What the call would add to the offset.
  uint64_t advance(const Request& request) const;

  virtual std::vector<std::byte> save() const = 0;
  /// Refuses bytes that `save` could not have made, and then changes nothing.
  virtual void restore(std::span<const std::byte> bytes) = 0;

  /// Runs a whole call.
  void draw(const Request& request, const Operands& operands, const Execution& execution = {});
  /// Starts a call on `backend`. It must be finished before the generator is used again.
  std::unique_ptr<Call> begin(const Request& request, Backend backend);
  /// Dropout's gradient: `operands` has the output's gradient as `input`, and the forward mask.
  void backward(const Request& request, const Operands& operands,
                const Execution& execution = {}) const;

  /// Keeps the state in the memory of `device` from now on, so that each replay of a captured
  /// call draws fresh numbers. False if the profile takes its state by value.
  virtual bool move_to_device(Device /*device*/) { return false; }

 private:
  // These get requests for an op that the profile has, with complete parameters.
  virtual void reseed(uint64_t seed, uint64_t subsequence) = 0;
  virtual uint64_t advance_of(const Request& request) const;
  /// Checks the parameters' values before it changes any state.
  virtual std::unique_ptr<Call> start(const Request& request) = 0;
  virtual void run_backward(const Request& request, const Operands& operands,
                            const Execution& execution) const;

  Request completed(const Request& request) const;

  const Profile& profile_;
};

struct GeneratorOptions {
  /// For a profile that needs one; by default that of GPU 0.
  std::optional<GpuGeometry> geometry;
};

class Profile {
 public:
  using Factory = std::unique_ptr<ProfileGenerator> (*)(const Profile&, const GeneratorOptions&);

  std::string name;
  /// What it models, with the version.
  std::string summary;
  std::vector<OpInfo> ops;
  bool needs_geometry = false;
  bool has_subsequences = false;
  /// Offsets are multiples of this; 0 if the state has no offset.
  uint64_t offset_multiple = 0;
  /// Whether `seek` takes far less time than drawing that many numbers.
  bool seeks_fast = true;
  /// Whether a CUDA call can be captured in a graph.
  bool capturable = true;
  /// Gets a geometry if the profile needs one, and returns a generator seeded with 0.
  Factory factory = nullptr;

  /// The name of the op that is meant, such as "normal" for "randn". Refuses one that it lacks.
  std::string op_named(std::string_view typed) const;
  /// Refuses an op or dtype that the profile lacks, and lists those it has.
  const OpInfo& op(std::string_view op_name, DType dtype) const;
  std::unique_ptr<ProfileGenerator> make_generator(const GeneratorOptions& options) const;
};

const std::vector<Profile>& profiles();
const Profile& find_profile(std::string_view name);

}  // namespace rngcheck
