// A call that may have made some values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include "contracts/model/array.hpp"

namespace rngcheck::explain {

using contracts::Array;
using contracts::Bytes;
using contracts::Shape;

/// How far into its stream a profile's call can be placed.
enum class Placing {
  by_offset,
  /// The state has no offset, but is one engine whose words the `bits` op draws in order.
  by_words,
  first_call_only,
};

Placing placing_of(const Profile& profile);

struct Origin {
  const Profile* profile = nullptr;
  /// With only those parameters that are not the op's defaults.
  Request request;
  uint64_t seed = 0;
  /// Under Placing::by_words, the number of words drawn before the call.
  uint64_t offset = 0;
  std::optional<GpuGeometry> geometry;

  const OpInfo& op() const { return profile->op(request.op, request.dtype); }
  Params all_params() const { return op().complete(request.params); }
  Law law() const { return op().law(all_params()); }
  /// Sets a parameter, or leaves it out if this is its default.
  void set(const std::string& name, const Param& value);
};

/// The op that draws the words of a profile's engine, if it has one.
const OpInfo* words_op(const Profile& profile);
/// A call of that op.
Request words_request(const Profile& profile, int64_t count);

/// A generator as it stands before the call.
std::unique_ptr<ProfileGenerator> generator_at(const Origin& origin);

/// A call in progress on the host.
class HostCall {
 public:
  HostCall(ProfileGenerator& generator, const Request& request);

  /// Parts ascend, as for Call::write. The array holds until the next part.
  const Array& part(int64_t first, int64_t count);
  void finish() { call_->finish(); }

 private:
  Execution execution_;
  bool takes_input_;
  std::unique_ptr<Call> call_;
  Array out_;
};

/// The first `count` elements of the call.
Array head_of(const Origin& origin, int64_t count);

}  // namespace rngcheck::explain
