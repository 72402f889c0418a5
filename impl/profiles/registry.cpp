#include "impl/profiles/portable.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck {

const std::vector<Profile>& profiles() {
  static const std::vector<Profile> all = {
      // One line a profile.
      detail::portable_profile(),
  };
  return all;
}

}  // namespace rngcheck
