#include "rngcheck/device.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "impl/base/names.hpp"
#include "rngcheck/gpus.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

constexpr std::array<GpuModel, 13> kGpuModels = {{{"v100", {80, 2048}},
                                                  {"t4", {40, 1024}},
                                                  {"a10", {72, 1536}},
                                                  {"a10g", {80, 1536}},
                                                  {"a100", {108, 2048}},
                                                  {"l4", {58, 1536}},
                                                  {"l40s", {142, 1536}},
                                                  {"rtx3090", {82, 1536}},
                                                  {"rtx4090", {128, 1536}},
                                                  {"h100", {132, 2048}},
                                                  {"h100-pcie", {114, 2048}},
                                                  {"h200", {132, 2048}},
                                                  {"b200", {148, 2048}}}};

/// "NVIDIA A100-SXM4-80GB" is "a100": the maker, the line and the memory make no difference.
std::string model_in(std::string_view full_name) {
  std::string spaced = detail::lower_case(full_name);
  std::ranges::replace_if(spaced, [](char letter) { return letter == '-' || letter == '_'; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word == "nvidia" || word == "tesla" || word == "geforce" || word.starts_with("sxm") ||
           word.starts_with("hbm") || word.ends_with("gb");
  });
  // On a PCIe card only the H100 has fewer SMs.
  if (std::ranges::count(words, "h100") == 0) std::erase(words, "pcie");
  return join(words, "");
}

}  // namespace

std::string to_text(Device device) { return device.is_cuda() ? cat("cuda:", device.index) : "cpu"; }

std::string to_text(Backend backend) {
  if (backend == Backend::reference) return "reference";
  return backend == Backend::cpu ? "cpu" : "cuda";
}

Backend parse_backend(std::string_view name) {
  constexpr std::array kAll = {Backend::reference, Backend::cpu, Backend::cuda};
  std::vector<std::string> names(kAll.size());
  std::ranges::transform(kAll, names.begin(), [](Backend backend) { return to_text(backend); });
  return kAll.at(detail::index_of_name("back end", name, names));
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
  const std::string typed = model_in(gpu);
  std::vector<std::string> names;
  for (const GpuModel& model : kGpuModels) {
    if (detail::means(typed, names.emplace_back(model.name))) return model.geometry;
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
