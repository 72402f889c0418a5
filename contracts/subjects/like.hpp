// The `like` option: a profile's op that a user's subject is held to.
#pragma once

#include <memory>
#include <optional>

#include "contracts/subjects/loading.hpp"

namespace rngcheck::contracts {

struct Model {
  std::shared_ptr<const Subject> subject;
  Backend backend;

  Counterpart counterpart() const { return {subject.get(), backend, subject->info.name}; }
};

/// Gives a user's subject its setting, and returns the op that `spec.like` names, if any. `dtype`
/// and `expected` are those of its first output; parameters that the spec leaves out come from
/// that.
std::optional<Model> settle_setting(SubjectInfo& info, const LoadSpec& spec, DType dtype,
                                    const Expected& expected);

/// Refuses a profile that depends on the GPU, if none is named or present.
void require_geometry(const Profile& profile, const Setting& setting, const Spelling& spelling);

}  // namespace rngcheck::contracts
