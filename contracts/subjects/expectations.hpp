// The texts of --expect and --like.
#pragma once

#include <string_view>

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// `uniform`, `normal:0:0.02`, `dropout:0.1`. Refuses parameters that give no distribution.
Law parse_law(std::string_view text);

/// A profile's op that a kernel is held to.
struct Model {
  std::shared_ptr<const Subject> subject;
  Backend backend;
  Setting setting;
};

/// `like` is PROFILE:OP. Parameters that `setting` leaves out come from `expect`, if given.
Model find_model(std::string_view like, DType dtype, bool on_gpu, Setting setting,
                 std::string_view expect);

}  // namespace rngcheck::contracts
