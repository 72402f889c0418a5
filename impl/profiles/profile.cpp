#include "rngcheck/profile.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "impl/base/names.hpp"
#include "impl/profiles/op_definition.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

/// An op without tuned CPU code runs its reference on host tensors.
Execution settled(const OpInfo& op, Execution execution, Device device) {
  const Backend backend = select_backend(execution, device);
  const bool tuned = std::ranges::count(op.backends, Backend::cpu) > 0;
  execution.backend =
      backend == Backend::cpu && !tuned && !execution.backend ? Backend::reference : backend;
  if (device.is_cuda()) cuda::require_device(device.index);
  return execution;
}

}  // namespace

bool OpInfo::takes_input() const { return !detail::definition_of(*this).inputs.empty(); }

Params OpInfo::complete(const Params& params) const {
  Params all = defaults;
  for (const auto& [key, value] : params) {
    if (!defaults.contains(key)) {
      std::vector<std::string> names;
      for (const auto& known : defaults) names.push_back(known.first);
      refuse_unknown(cat("parameter of ", name), key, names);
    }
    all[key] = value;
  }
  return all;
}

Law OpInfo::law(const Params& params) const {
  const auto as_portable = detail::definition_of(*this).as_portable;
  if (as_portable == nullptr) throw Error(cat("op ", name, " has no law"));
  return as_portable(params);
}

void ProfileGenerator::seed(uint64_t seed, uint64_t subsequence) {
  if (subsequence != 0 && !profile_.has_subsequences) {
    refuse(profile_.name, " has no subsequences, so it cannot start at subsequence ", subsequence);
  }
  reseed(seed, subsequence);
}

uint64_t ProfileGenerator::offset() const { refuse(profile_.name, " has no offset"); }

void ProfileGenerator::seek(uint64_t offset) {
  refuse(profile_.name, " has no offset, so it cannot start at offset ", offset);
}

uint64_t ProfileGenerator::advance(const Request& request) const {
  return advance_of(completed(request));
}

uint64_t ProfileGenerator::advance_of(const Request& /*request*/) const {
  refuse(profile_.name, " has no offset");
}

void ProfileGenerator::draw(const Request& request, const Operands& operands,
                            const Execution& execution) {
  const OpInfo& op = profile_.op(request.op, request.dtype);
  detail::validate_operands(op, request, operands);
  const Execution chosen = settled(op, execution, operands.out.device);
  const auto call = begin(request, *chosen.backend);
  call->write(0, operands, chosen);
  call->finish();
}

std::unique_ptr<Call> ProfileGenerator::begin(const Request& request, Backend backend) {
  const OpInfo& op = profile_.op(request.op, request.dtype);
  if (std::ranges::count(op.backends, backend) == 0) {
    refuse(profile_.name, " has no ", backend, " back end for ", op.name, " in ", op.dtype,
           "; use ", join(op.backends, " or "));
  }
  return start(completed(request));
}

void ProfileGenerator::backward(const Request& request, const Operands& operands,
                                const Execution& execution) const {
  const OpInfo& op = profile_.op(request.op, request.dtype);
  detail::validate_operands(op, request, operands);
  if (!operands.mask) refuse("a backward pass needs dropout's mask");
  run_backward(completed(request), operands, settled(op, execution, operands.out.device));
}

void ProfileGenerator::run_backward(const Request& request, const Operands& /*operands*/,
                                    const Execution& /*execution*/) const {
  refuse(profile_.name, " has no backward pass for ", request.op);
}

Request ProfileGenerator::completed(const Request& request) const {
  element_count({&request.n, 1});
  const OpInfo& op = profile_.op(request.op, request.dtype);
  detail::validate_shape(op, {&request.n, 1});
  return {op.name, request.dtype, request.n, op.complete(request.params)};
}

std::string Profile::op_named(std::string_view typed) const {
  // `list` shows it beside the profile's ops.
  if (name == "portable" && detail::means(typed, "categorical")) {
    refuse(
        "categorical takes weights, and a seed for each row; call rngcheck.categorical in Python, "
        "or portable::categorical in C++");
  }
  std::vector<std::string> names;
  for (const OpInfo& info : ops) {
    if (std::ranges::count(names, info.name) == 0) names.push_back(info.name);
  }
  return names[detail::index_of_name(cat(name, " op"), typed, names)];
}

const OpInfo& Profile::op(std::string_view op_name, DType dtype) const {
  for (const OpInfo& info : ops) {
    if (info.name == op_name && info.dtype == dtype) return info;
  }
  const std::string meant = op_named(op_name);
  std::vector<DType> dtypes;
  for (const OpInfo& info : ops) {
    if (info.name == meant && info.dtype == dtype) return info;
    if (info.name == meant) dtypes.push_back(info.dtype);
  }
  refuse(name, " has no ", meant, " in ", dtype, "; use one of ", join(dtypes));
}

std::unique_ptr<ProfileGenerator> Profile::make_generator(const GeneratorOptions& options) const {
  GeneratorOptions chosen = options;
  if (needs_geometry && !chosen.geometry) {
    if (cuda::device_count() == 0) {
      refuse(name, " depends on the GPU and none is present; give GeneratorOptions a geometry");
    }
    chosen.geometry = cuda::geometry(0);
  }
  if (chosen.geometry) validate(*chosen.geometry);
  return factory(*this, chosen);
}

const Profile& find_profile(std::string_view name) {
  std::vector<std::string> names;
  for (const Profile& profile : profiles()) {
    if (name == names.emplace_back(profile.name)) return profile;
  }
  return profiles()[detail::index_of_name("profile", name, names)];
}

}  // namespace rngcheck
