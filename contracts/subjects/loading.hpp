#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/model/spelling.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Where subjects come from: enough for another process to load the same ones.
struct LoadSpec {
  /// A user's source file or shared library; empty for the built-in subjects.
  std::string file;
  std::vector<std::string> compiler_flags;
  /// What `file` was compiled to.
  std::string library;
  /// As in AuditOptions; empty if not given.
  std::string expect;
  std::string like;
  /// For `like`.
  Setting setting;
  /// Where the user says that its tensors are.
  std::optional<Device::Kind> device;
  Spelling spelling;
  /// The GPU that its code is told it runs on.
  std::optional<GpuGeometry> launch_as;

  bool is_builtin() const { return file.empty(); }
};

std::string device_text(Device::Kind device);
Device::Kind parse_device(std::string_view name);

/// Runs a user's code, so only a worker process should call it for a file.
Subjects load_subjects(const LoadSpec& spec);

}  // namespace rngcheck::contracts
