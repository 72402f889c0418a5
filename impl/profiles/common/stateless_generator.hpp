#pragma once

#include <cstdint>
#include <memory>
#include "impl/base/float_environment.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/offset_generator.hpp"
#include "impl/profiles/common/op_table.hpp"

namespace rngcheck::detail {

/// Refuses bad parameters.
using IndexedRule = IndexedTransform (*)(const Request&);

/// For a framework that keeps no state: the offset is the index of a call's first element.
class StatelessGenerator : public OffsetGenerator {
 public:
  StatelessGenerator(const Profile& profile, const OpTable<IndexedRule>& ops)
      : OffsetGenerator(profile), ops_(ops) {}

 private:
  virtual uint64_t key_of(const Request& /*request*/, uint64_t seed) const { return seed; }

  uint64_t advance_of(const Request& request) const final { return request.n; }

  std::unique_ptr<Call> start(const Request& request) final {
    const DefaultFloatEnvironment environment;
    const IndexedTransform transform = rule_for(ops_, request)(request);
    const uint64_t key = key_of(request, position().seed);
    return make_indexed_call(request, key, transform, reserve(request.n).offset);
  }

  const OpTable<IndexedRule>& ops_;
};

template <class Generator, const OpTable<IndexedRule>& (*kOps)()>
Profile stateless_profile(const char* name, const char* summary) {
  return {.name = name,
          .summary = summary,
          .ops = declared_ops(kOps(), [](OpInfo& op) { op.invariances.split_multiple = 1; }),
          .offset_multiple = 1,
          .factory = [](const Profile& profile,
                        const GeneratorOptions&) -> std::unique_ptr<ProfileGenerator> {
            return std::make_unique<Generator>(profile, kOps());
          }};
}

}  // namespace rngcheck::detail
