#include "contracts/subjects/like.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contracts/subjects/profile_subject.hpp"
#include "impl/profiles/standard_ops.hpp"
#include "impl/profiles/torch/versions.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

const OpInfo& op_for(const Profile& profile, const std::string& name, DType dtype) {
  // A mask is the same mask in any dtype.
  const auto as_bytes = std::ranges::find_if(profile.ops, [&](const OpInfo& op) {
    return op.name == name && op.definition == &detail::bernoulli_op() && op.dtype == DType::u8;
  });
  return as_bytes != profile.ops.end() ? *as_bytes : profile.op(name, dtype);
}

Model hold_to_model(SubjectInfo& info, const LoadSpec& spec, DType dtype,
                    const Expected& expected) {
  const std::vector<std::string> names = split(spec.like, ':');
  if (names.size() != 2) {
    refuse(spec.spelling.of("like"), " takes PROFILE:OP, such as torch-cuda:uniform, not '",
           spec.like, "'");
  }
  const std::optional<detail::TorchRelease> release = detail::torch_release(names[0]);
  const Profile& profile = release ? release->profile : find_profile(names[0]);
  const std::string op_name = profile.op_named(names[1]);
  OpInfo op = op_for(profile, op_name, dtype);
  if (release) release->require_modelled(op);
  // The bound of a CPU's stream is for our kernel's copy of it. The reference has its very bits.
  if (!profile.needs_geometry) op.tolerance = nullptr;
  Setting& setting = info.settings.front() = spec.setting;
  const char* const law = detail::definition_of(op).law;
  if (expected && law != nullptr && expected->name == law)
    setting.params.insert(expected->params.begin(), expected->params.end());

  const bool on_gpu = info.backends.front() == Backend::cuda;
  // Even counting the GPUs starts CUDA, after which a process cannot fork and use it.
  const bool lacks_geometry = profile.needs_geometry && !setting.geometry;
  const bool has_gpu = (on_gpu || lacks_geometry) && cuda::device_count() > 0;
  if (lacks_geometry && has_gpu) setting.geometry = cuda::geometry(info.gpu);
  // A CUDA kernel cannot run here anyway, and that is the thing to report.
  if (has_gpu || !on_gpu) {
    require_geometry(profile, setting, spec.spelling);
    profile.make_generator({setting.geometry})
        ->begin({op.name, op.dtype, 0, setting.params}, Backend::reference);
  }

  const std::shared_ptr<const Subject> model = make_profile_subject(profile, op);
  if (info.has_offset && !model->info.has_offset) {
    refuse(spec.like,
           " has no offset, but the subject's state has one; name another profile, or give a "
           "kernel a `state` of its own (see rngcheck/subject.h)");
  }
  std::vector<std::string> remarks;
  if (release) remarks.push_back(release->remark);
  if (!model->info.remark.empty())
    remarks.push_back(cat(profile.name, ':', op.name, " is ", model->info.remark));
  if (!remarks.empty()) info.remark = join(remarks, "; ");
  // Only the GPU gives the original's own bits where its functions are approximate.
  return {model, on_gpu && op.tolerance ? Backend::cuda : Backend::reference};
}

}  // namespace

std::optional<Model> settle_setting(SubjectInfo& info, const LoadSpec& spec, DType dtype,
                                    const Expected& expected) {
  std::optional<Model> model;
  if (!spec.like.empty()) model = hold_to_model(info, spec, dtype, expected);
  std::optional<GpuGeometry>& geometry = info.settings.front().geometry;
  if (spec.launch_as) {
    if (info.backends.front() != Backend::cuda) {
      refuse(spec.spelling.of("gpu"), " is for the profile of ", spec.spelling.of("like"),
             ", or for a subject that runs on a GPU");
    }
    if (info.bound_to_gpu) geometry = spec.launch_as;
    info.remark =
        cat("launched as on a GPU with ", spec.launch_as->sm_count, " SMs of ",
            spec.launch_as->threads_per_sm, " threads; the arithmetic is still this one's");
  }
  if (info.bound_to_gpu && !geometry && cuda::device_count() > 0)
    geometry = cuda::geometry(info.gpu);
  return model;
}

void require_geometry(const Profile& profile, const Setting& setting, const Spelling& spelling) {
  if (profile.needs_geometry && !setting.geometry && cuda::device_count() == 0)
    refuse(profile.name, " depends on the GPU and none is present; give ", spelling.of("gpu"));
}

}  // namespace rngcheck::contracts
