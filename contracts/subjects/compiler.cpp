#include "contracts/subjects/compiler.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "contracts/subjects/launch_shim.hpp"
#include "contracts/support/process.hpp"
#include "rngcheck/cuda.hpp"
#include "subject_header.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

using Command = std::vector<std::string>;

/// Of a compiler's errors, which quote whole lines.
constexpr size_t kMostShown = 20'000;

/// The variable may hold a launcher or flags too, as in `ccache g++`.
Command compiler_from(const char* variable, const std::string& fallback) {
  const char* const chosen = std::getenv(variable);
  if (chosen == nullptr || *chosen == '\0') return {fallback};
  if (fs::exists(chosen)) return {chosen};
  Command words = split(chosen, ' ');
  std::erase(words, "");
  return words;
}

Command nvcc_command() {
  const bool use_usual_place = !find_program("nvcc") && find_program("/usr/local/cuda/bin/nvcc");
  Command command = compiler_from("CUDACXX", use_usual_place ? "/usr/local/cuda/bin/nvcc" : "nvcc");
  if (!find_program(command.front())) {
    throw Unavailable(cat("cannot compile a .cu file: ", command.front(),
                          " is not found; put nvcc on PATH or set CUDACXX"));
  }
  command.insert(command.end(), {"-shared", "-Xcompiler=-fPIC"});
  return command;
}

/// Those of our defaults that the user has not set: nvcc objects to an option that is given twice.
Command nvcc_defaults(Command given, const char* standard, const char* architecture) {
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    if (const char* const flags = std::getenv(variable))
      std::ranges::copy(split(flags, ' '), std::back_inserter(given));
  }
  Command defaults;
  const auto unless_given = [&](std::initializer_list<std::string_view> prefixes,
                                std::string flag) {
    const auto is_given = [&](std::string_view prefix) {
      return std::ranges::any_of(given,
                                 [&](const std::string& word) { return word.starts_with(prefix); });
    };
    if (std::ranges::none_of(prefixes, is_given)) defaults.push_back(std::move(flag));
  };
  unless_given({"-O", "--optimize"}, "-O2");
  unless_given({"-std", "--std"}, cat("-std=", standard));
  unless_given({"-arch", "-gencode", "--gpu-architecture", "--generate-code"}, architecture);
  return defaults;
}

/// Our defaults must not be why a file does not compile, so others are tried. Without a GPU, nvcc
/// takes `native` for its oldest architecture, and any will do, as no device code is going to run.
Finished run_nvcc(const Command& command, const Command& environment) {
  std::vector<Command> tried;
  Finished reported{};
  const auto succeeds = [&](const char* standard, const char* architecture) {
    const Command defaults = nvcc_defaults(command, standard, architecture);
    if (std::ranges::count(tried, defaults) > 0) return false;
    tried.push_back(defaults);
    Command whole = command;
    whole.insert(whole.end(), defaults.begin(), defaults.end());
    Finished compiled = run_program(whole, environment);
    // That is how an older nvcc refuses a flag, which says nothing about the file.
    if (compiled.succeeded || tried.size() == 1 ||
        reported.output.find("nvcc fatal") != std::string::npos) {
      reported = {
          compiled.succeeded,
          cat(defaults.empty() ? "" : cat("With ", join(defaults, " "), ":\n"), compiled.output)};
    }
    return compiled.succeeded;
  };
  if (succeeds("c++20", "-arch=native")) return reported;
  if (cuda::device_count() > 0) {
    succeeds("c++17", "-arch=native");
  } else if (!succeeds("c++20", "-gencode=arch=compute_90a,code=sm_90a") &&
             !succeeds("c++17", "-arch=sm_80")) {
    succeeds("c++20", "-gencode=arch=compute_100a,code=sm_100a");
  }
  return reported;
}

Command host_command(bool is_c) {
  Command command = is_c ? compiler_from("CC", "cc") : compiler_from("CXX", "c++");
  if (!find_program(command.front())) {
    refuse("the compiler ", command.front(), " is not found; install it or set ",
           is_c ? "CC" : "CXX");
  }
  command.insert(command.end(),
                 {"-shared", "-fPIC", "-O2", "-pthread", is_c ? "-std=gnu17" : "-std=gnu++20"});
  return command;
}

}  // namespace

bool is_kernel_file(std::string_view name) {
  constexpr std::array kEndings = {".cu", ".cpp", ".cc", ".cxx", ".c", ".so"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

void build_library(LoadSpec& spec, const TemporaryFolder& folder) {
  if (!is_kernel_file(spec.file))
    refuse(spec.file, " is no kernel: its name must end in .cu, .cpp, .c or .so");
  read_file(spec.file);  // For the reason, if it cannot be read.
  const fs::path file = fs::absolute(spec.file);
  if (file.extension() == ".so") {
    if (!spec.compiler_flags.empty())
      refuse(spec.file, " is already built, so it takes no compiler flags");
    spec.library = file.string();
    return;
  }

  const fs::path headers = folder.path() / "include";
  fs::create_directories(headers / "rngcheck");
  std::ofstream(headers / "rngcheck" / "subject.h") << kSubjectHeader;

  const bool is_cuda = file.extension() == ".cu";
  Command command = is_cuda ? nvcc_command() : host_command(file.extension() == ".c");
  // nvcc hands paths to a shell, so it sees the user's only through links with plain names.
  // It resolves that of the file it is given, so that one only includes the user's.
  const fs::path stub = folder.path() / "stub.cu";
  const fs::path linked_file = folder.path() / "kernel.cu";
  const fs::path linked_folder = folder.path() / "beside";
  if (is_cuda) {
    std::ofstream(stub) << "#include \"kernel.cu\"\n";
    fs::create_symlink(file, linked_file);
    fs::create_directory_symlink(file.parent_path(), linked_folder);
    command.push_back(cat("-I", linked_folder.string()));
    std::ranges::copy(launch_shim_arguments(folder.path()), std::back_inserter(command));
  }
  spec.library = (folder.path() / "kernel.so").string();
  command.insert(command.end(), {cat("-I", headers.string()), (is_cuda ? stub : file).string(),
                                 "-o", spec.library});
  command.insert(command.end(), spec.compiler_flags.begin(), spec.compiler_flags.end());
  command.emplace_back("-lm");

  const Command environment = {cat("TMPDIR=", folder.path().string())};
  Finished compiled = is_cuda ? run_nvcc(command, environment) : run_program(command, environment);
  if (compiled.succeeded) return;
  for (const fs::path& ours : {linked_file, stub})
    boost::replace_all(compiled.output, ours.string(), spec.file);
  boost::replace_all(compiled.output, linked_folder.string(), file.parent_path().string());
  compiled.output.erase(compiled.output.find_last_not_of('\n') + 1);
  refuse(spec.file, " does not compile; fix it, or give ", spec.spelling.of("compiler_flags"), '\n',
         shortened(compiled.output, kMostShown));
}

}  // namespace rngcheck::contracts
