#pragma once

#include <memory>
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// One op of a profile in one dtype, named `profile:op:dtype`.
std::shared_ptr<const Subject> make_profile_subject(const Profile& profile, const OpInfo& op);

}  // namespace rngcheck::contracts
