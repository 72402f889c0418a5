#pragma once

#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/offset_generator.hpp"

namespace rngcheck::detail {

/// For a framework that keeps no state: the offset is the index of a call's first element.
class StatelessGenerator : public OffsetGenerator {
 public:
  using OffsetGenerator::OffsetGenerator;

 private:
  /// Refuses bad parameters.
  virtual IndexedTransform transform_of(const Request& request) const = 0;
  virtual uint64_t key_of(const Request& /*request*/, uint64_t seed) const { return seed; }

  uint64_t advance_of(const Request& request) const final { return request.n; }

  std::unique_ptr<Call> start(const Request& request) final {
    const DefaultFloatEnvironment environment;
    const IndexedTransform transform = transform_of(request);
    const uint64_t key = key_of(request, position().seed);
    return make_indexed_call(request, key, transform, reserve(request.n).offset);
  }
};

template <class Generator>
Profile stateless_profile(const char* name, const char* summary, std::vector<OpInfo> ops) {
  for (OpInfo& op : ops) op.invariances.split_multiple = 1;
  return {.name = name,
          .summary = summary,
          .ops = std::move(ops),
          .offset_multiple = 1,
          .factory = [](const Profile& profile,
                        const GeneratorOptions&) -> std::unique_ptr<ProfileGenerator> {
            return std::make_unique<Generator>(profile);
          }};
}

}  // namespace rngcheck::detail
