#include "impl/profiles/torch/versions.hpp"

#include <array>
#include <cstddef>
#include <optional>
#include <regex>
#include <string>
#include <string_view>
#include <utility>

#include "impl/base/names.hpp"
#include "impl/profiles/standard_ops.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

using Release = std::pair<int, int>;

struct Family {
  const char* name;
  /// The first release that draws as 2.16 does.
  Release changed_in;
};

constexpr std::array<Family, 2> kFamilies = {{{"torch-cpu", {2, 12}}, {"torch-cuda", {2, 16}}}};
constexpr Release kOldest = {2, 11};
constexpr Release kNewest = {2, 16};

}  // namespace

std::string to_text(TorchVersion version) {
  return version == TorchVersion::v2_11 ? "2.11" : "2.16";
}

std::string torch_profile_name(std::string_view family, TorchVersion version) {
  return version == TorchVersion::v2_11 ? std::string(family) : cat(family, '-', to_text(version));
}

std::optional<TorchRelease> torch_release(std::string_view name) {
  static const std::regex kForm(R"((\D+)[-_]((\d{1,4})\.(\d{1,4})(\D.{0,60})?))");
  constexpr size_t kLongest = 100;
  std::match_results<std::string_view::const_iterator> parts;
  if (name.size() > kLongest || !std::regex_match(name.begin(), name.end(), parts, kForm))
    return std::nullopt;
  const Release release = {std::stoi(parts[3]), std::stoi(parts[4])};
  for (const Family& family : kFamilies) {
    if (!means(parts.str(1), family.name)) continue;
    const auto version = release < family.changed_in ? TorchVersion::v2_11 : TorchVersion::v2_16;
    const Profile& profile = find_profile(torch_profile_name(family.name, version));
    const bool is_known = kOldest <= release && release <= kNewest;
    return TorchRelease{profile,
                        cat("for PyTorch ", parts.str(2), ", the model is that of ",
                            to_text(version), is_known ? "" : ", which may differ"),
                        !profile.needs_geometry && release == Release{2, 12}};
  }
  return std::nullopt;
}

void TorchRelease::require_modelled(const OpInfo& op) const {
  if (has_own_half_normals && op.definition == &normal_op() && size_of(op.dtype) == 2) {
    refuse("no profile draws ", op.dtype, " normals as PyTorch 2.12 does on a CPU; to be held to ",
           "another version, name torch-cpu-2.11 or torch-cpu-2.16");
  }
}

const Profile* earlier_version(const Profile& profile) {
  for (const Family& family : kFamilies) {
    if (profile.name == torch_profile_name(family.name, TorchVersion::v2_16))
      return &find_profile(family.name);
  }
  return nullptr;
}

bool is_inherited(const Profile& profile, const OpInfo& op) {
  if (earlier_version(profile) == nullptr) return false;
  const OpDefinition* const kind = op.definition;
  if (profile.needs_geometry)
    return kind != &dropout_op() && (kind != &exponential_op() || op.dtype == DType::f64);
  return kind != &uniform_op() && (kind != &normal_op() || size_of(op.dtype) > 2);
}

}  // namespace rngcheck::detail
