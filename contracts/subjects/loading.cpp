#include "contracts/subjects/loading.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "contracts/subjects/builtin.hpp"
#include "contracts/subjects/gpu_code.hpp"
#include "contracts/subjects/kernel_callback.hpp"
#include "contracts/subjects/kernel_subject.hpp"
#include "contracts/subjects/launch_shim.hpp"
#include "impl/base/names.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

struct ShortForm {
  uint64_t (*reserve)(int64_t n);
  int (*fill)(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream);
};

template <class Function>
Function symbol_of(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

bool runs_on_gpu(const LoadSpec& spec) {
  if (spec.device) return spec.device == Device::Kind::cuda;
  return spec.file.ends_with(".so") ? has_gpu_code(spec.library) : spec.file.ends_with(".cu");
}

/// The short form is the long form with nearly everything left out.
KernelDeclaration adapt_short_form(void* library, const LoadSpec& spec) {
  const auto functions = std::make_shared<ShortForm>(
      ShortForm{symbol_of<decltype(ShortForm::reserve)>(library, "rngcheck_reserve"),
                symbol_of<decltype(ShortForm::fill)>(library, "rngcheck_fill_f32")});
  std::vector<std::string> missing;
  if (functions->reserve == nullptr)
    missing.emplace_back(R"(extern "C" uint64_t rngcheck_reserve(int64_t n))");
  if (functions->fill == nullptr) {
    missing.emplace_back(
        R"(extern "C" int rngcheck_fill_f32(float* out, int64_t n, uint64_t seed, uint64_t offset, void* stream))");
  }
  if (!missing.empty()) {
    refuse(spec.file, " must define `", join(missing, "` and `"),
           "`, or use RNGCHECK_EXPORT from rngcheck/subject.h");
  }

  KernelDeclaration declared{.name = std::filesystem::path(spec.file).stem().string(),
                             .outputs = {{.name = "out", .dtype = RNGCHECK_F32}},
                             .owner = functions};
  declared.c.device = runs_on_gpu(spec) ? RNGCHECK_CUDA : RNGCHECK_CPU;
  if (!spec.device && !declared.on_gpu() && links_cuda(library)) {
    declared.remark = cat("it links CUDA but got host pointers; ",
                          spec.spelling.of("device", "cuda"), " gives device ones");
  }
  declared.can_launch_as = has_launch_shim(library);
  declared.c.user = functions.get();
  declared.c.reserve = [](const rngcheck_call* call) {
    return static_cast<const ShortForm*>(call->user)->reserve(call->n);
  };
  declared.c.fill = [](const rngcheck_call* call) {
    return static_cast<const ShortForm*>(call->user)
        ->fill(static_cast<float*>(call->outputs[0].data), call->n, call->position.seed,
               call->position.offset, call->stream);
  };
  return declared;
}

/// An older minor version has shorter structs, whose missing members declare nothing.
template <class Struct>
std::vector<Struct> read_structs(const Struct* first, int64_t count, size_t their_size) {
  if (count < 0 || (count > 0 && first == nullptr))
    refuse("an array of ", count, " entries is null or has a negative count");
  std::vector<Struct> structs(count);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&structs[i], reinterpret_cast<const std::byte*>(first) + i * their_size,
                std::min(their_size, sizeof(Struct)));
  }
  return structs;
}

std::vector<KernelDeclaration> read_long_form(decltype(&rngcheck_subjects) describe_module) {
  // Room for whatever a newer header appends, since the version is only known afterwards.
  std::array<rngcheck_module, 16> room{};
  guarded("`rngcheck_subjects`", nullptr, [&] { describe_module(room.data()); });
  const rngcheck_module& exported = room.front();
  if (exported.major != RNGCHECK_ABI_MAJOR || exported.minor > RNGCHECK_ABI_MINOR) {
    refuse("it was built against version ", exported.major, '.', exported.minor,
           " of rngcheck/subject.h, and this is ", RNGCHECK_ABI_MAJOR, '.', RNGCHECK_ABI_MINOR,
           "; rebuild it or use a newer rngcheck");
  }
  std::vector<KernelDeclaration> declarations;
  std::set<std::string> names;
  for (const rngcheck_subject& c :
       read_structs(exported.subjects, static_cast<int64_t>(exported.subject_count),
                    exported.subject_size)) {
    if (c.name == nullptr || *c.name == '\0')
      refuse("subject ", declarations.size(), " has no name");
    if (!names.insert(c.name).second) refuse("two subjects are named '", c.name, "'");
    declarations.push_back({c, c.name, read_structs(c.axes, c.axis_count, sizeof(rngcheck_axis)),
                            read_structs(c.inputs, c.input_count, exported.operand_size),
                            read_structs(c.outputs, c.output_count, exported.operand_size)});
  }
  if (declarations.empty()) refuse("it exports no subjects");
  return declarations;
}

void settle_device(KernelDeclaration& declared, const LoadSpec& spec) {
  if (!spec.device) return;
  const auto given = runs_on_gpu(spec) ? RNGCHECK_CUDA : RNGCHECK_CPU;
  if (declared.c.device != 0 && declared.c.device != given)
    refuse("subject '", declared.name, "' declares another device; leave out ",
           spec.spelling.of("device"));
  declared.c.device = given;
}

Subjects read_subjects(void* library, const LoadSpec& spec) {
  const auto describe_module =
      symbol_of<decltype(&rngcheck_subjects)>(library, "rngcheck_subjects");
  if (describe_module == nullptr)
    return {make_kernel_subject(adapt_short_form(library, spec), spec)};
  try {
    Subjects subjects;
    for (KernelDeclaration& declared : read_long_form(describe_module)) {
      settle_device(declared, spec);
      declared.can_launch_as = has_launch_shim(library);
      subjects.push_back(make_kernel_subject(std::move(declared), spec));
    }
    return subjects;
  } catch (const InvalidArgument& error) {
    refuse(spec.file, ": ", error.what());
  }
}

}  // namespace

std::string device_text(Device::Kind device) {
  return device == Device::Kind::cuda ? "cuda" : "cpu";
}

Device::Kind parse_device(std::string_view name) {
  return detail::index_of_name("device", name, {"cpu", "cuda"}) == 0 ? Device::Kind::cpu
                                                                     : Device::Kind::cuda;
}

Subjects load_subjects(const LoadSpec& spec) {
  if (spec.is_builtin()) return builtin_subjects();
  tell_shims_of(spec.launch_as);
  // Never closed: CUDA's and OpenMP's runtimes do not survive being unloaded.
  void* const library = dlopen(spec.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string reason = dlerror();
    if (reason.starts_with(spec.library + ": ")) reason.erase(0, spec.library.size() + 2);
    refuse("cannot load ", spec.file, ": ", reason, "; give libraries to link as ",
           spec.spelling.of("compiler_flags"));
  }
  Subjects subjects = read_subjects(library, spec);
  const auto is_on_gpu = [](const auto& subject) {
    return subject->info.backends.front() == Backend::cuda;
  };
  if (std::ranges::any_of(subjects, is_on_gpu)) require_code_for_this_gpu(spec.library, spec.file);
  if (spec.launch_as && cuda::device_count() > 0) require_told(library, *spec.launch_as);
  return subjects;
}

}  // namespace rngcheck::contracts
