#include "contracts/subjects/launch_shim.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/text.hpp"
#include "subject_header.hpp"

namespace rngcheck::contracts {
namespace {

constexpr const char* kVariable = "RNGCHECK_LAUNCH_AS";
constexpr const char* kQuery = "rngcheck_told_gpu";

}  // namespace

std::vector<std::string> launch_shim_arguments(const std::filesystem::path& folder) {
  const std::filesystem::path source = folder / "launch_shim.cpp";
  write_file(source, kLaunchShim);
  std::vector<std::string> arguments = {source.string()};
  for (const char* query :
       {"cudaDeviceGetAttribute", "cudaGetDeviceProperties", "cudaGetDeviceProperties_v2",
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
        "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "cuDeviceGetAttribute"})
    arguments.push_back(cat("-Xlinker=--wrap=", query));
  return arguments;
}

void tell_shims_of(std::optional<GpuGeometry> geometry) {
  setenv(kVariable, geometry ? cat(geometry->sm_count, 'x', geometry->threads_per_sm).c_str() : "",
         1);
}

bool has_launch_shim(void* library) { return dlsym(library, kQuery) != nullptr; }

void require_told(void* library, GpuGeometry geometry) {
  GpuGeometry told{};
  reinterpret_cast<void (*)(int*, int*)>(dlsym(library, kQuery))(&told.sm_count,
                                                                 &told.threads_per_sm);
  if (told == geometry) return;
  refuse("cannot launch as on another GPU: the kernel is still told of ", told.sm_count,
         " SMs with ", told.threads_per_sm, " threads");
}

}  // namespace rngcheck::contracts
