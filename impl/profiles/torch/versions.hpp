// The versions of PyTorch whose streams differ. Each has a profile for a CPU and one for a GPU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

enum class TorchVersion { v2_11, v2_16 };

/// A profile of 2.11 has the name of its family alone.
std::string torch_profile_name(std::string_view family, TorchVersion version);
std::string to_text(TorchVersion version);

struct TorchRelease {
  const Profile& profile;
  /// Which release was asked for, and what models it.
  std::string remark;
  /// 2.12 alone makes 16-bit normals on a CPU with the C library, and no profile does.
  bool has_own_half_normals = false;

  /// Refuses an op of the profile that this release is known to draw otherwise.
  void require_modelled(const OpInfo& op) const;
};

/// The profile for a name such as "torch-cpu-2.13.0+cu130"; nothing if it names no release of
/// PyTorch.
std::optional<TorchRelease> torch_release(std::string_view name);

/// The profile of PyTorch 2.11 if this is a later one, and else null.
const Profile* earlier_version(const Profile& profile);
/// Whether the op is a later version's, and draws as in the earlier one.
bool is_inherited(const Profile& profile, const OpInfo& op);

}  // namespace rngcheck::detail
