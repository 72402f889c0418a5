#include "rngcheck/device.hpp"

#include <array>

#include "rngcheck/gpus.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

constexpr std::array<GpuModel, 12> kGpuModels = {{{"v100", {80, 2048}},
                                                  {"t4", {40, 1024}},
                                                  {"a10", {72, 1536}},
                                                  {"a100", {108, 2048}},
                                                  {"l4", {58, 1536}},
                                                  {"l40s", {142, 1536}},
                                                  {"rtx3090", {82, 1536}},
                                                  {"rtx4090", {128, 1536}},
                                                  {"h100", {132, 2048}},
                                                  {"h100-pcie", {114, 2048}},
                                                  {"h200", {132, 2048}},
                                                  {"b200", {148, 2048}}}};

}  // namespace

std::string to_text(Device device) { return device.is_cuda() ? cat("cuda:", device.index) : "cpu"; }

std::string to_text(Backend backend) {
  if (backend == Backend::reference) return "reference";
  return backend == Backend::cpu ? "cpu" : "cuda";
}

Backend parse_backend(std::string_view name) {
  std::vector<std::string> names;
  for (const Backend backend : {Backend::reference, Backend::cpu, Backend::cuda}) {
    if (name == names.emplace_back(to_text(backend))) return backend;
  }
  refuse_unknown("back end", name, names);
}

Backend select_backend(const Execution& execution, Device device) {
  if (execution.workers < 0) refuse("workers must be 0 or more, not ", execution.workers);
  const Backend backend =
      execution.backend.value_or(device.is_cuda() ? Backend::cuda : Backend::cpu);
  if ((backend == Backend::cuda) != device.is_cuda()) {
    refuse("the ", backend, " back end cannot write a tensor on ", device);
  }
  return backend;
}

std::span<const GpuModel> known_gpus() { return kGpuModels; }

GpuGeometry named_geometry(std::string_view gpu) {
  std::vector<std::string> names;
  for (const GpuModel& model : kGpuModels) {
    if (gpu == names.emplace_back(model.name)) return model.geometry;
  }
  refuse_unknown("GPU", gpu, names);
}

void validate(const GpuGeometry& geometry) {
  constexpr int kMost = 4096;
  if (geometry.sm_count < 1 || geometry.sm_count > kMost) {
    refuse("the SM count must be from 1 to ", kMost, ", not ", geometry.sm_count);
  }
  const int threads = geometry.threads_per_sm;
  if (threads < 256 || threads > kMost || threads % 256 != 0) {
    refuse("threads per SM must be a multiple of 256 up to ", kMost, ", not ", threads);
  }
}

}  // namespace rngcheck
