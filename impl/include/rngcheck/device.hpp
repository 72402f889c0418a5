#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rngcheck {

struct Device {
  enum class Kind { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int ordinal = 0) { return {Kind::cuda, ordinal}; }
  constexpr bool is_cuda() const { return kind == Kind::cuda; }
  bool operator==(const Device&) const = default;
};

enum class Backend { reference, cpu, cuda };

/// How a call runs. Nothing here changes its output.
struct Execution {
  /// By default the tuned back end of the output's device.
  std::optional<Backend> backend;
  /// The `cudaStream_t` that takes all of the call's device work.
  void* stream = nullptr;
  /// At most this many CPU threads or CUDA thread blocks; 0 leaves it to the library.
  int workers = 0;
};

/// What the layout of some frameworks' streams depends on.
struct GpuGeometry {
  int sm_count = 0;
  int threads_per_sm = 0;

  bool operator==(const GpuGeometry&) const = default;
};

std::string to_text(Device device);
std::string to_text(Backend backend);
Backend parse_backend(std::string_view name);

/// The back end for an output on `device`. Refuses one that cannot write there.
Backend select_backend(const Execution& execution, Device device);

/// The geometry of a GPU model such as "a100".
GpuGeometry named_geometry(std::string_view gpu);
/// Refuses counts that no GPU has.
void validate(const GpuGeometry& geometry);

}  // namespace rngcheck
