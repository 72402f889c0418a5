#include "contracts/subjects/builtin.hpp"

#include "contracts/subjects/categorical_subject.hpp"
#include "contracts/subjects/operator_subjects.hpp"
#include "contracts/subjects/profile_subject.hpp"

namespace rngcheck::contracts {

const Subjects& builtin_subjects() {
  static const Subjects all = [] {
    Subjects subjects;
    for (const Profile& profile : profiles()) {
      for (const OpInfo& op : profile.ops) subjects.push_back(make_profile_subject(profile, op));
      if (profile.name == "portable") add_categorical_subjects(subjects);
    }
    add_operator_subjects(subjects);
    return subjects;
  }();
  return all;
}

}  // namespace rngcheck::contracts
