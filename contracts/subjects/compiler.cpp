#include "contracts/subjects/compiler.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <fstream>

#include "contracts/support/process.hpp"
#include "subject_header.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

using Command = std::vector<std::string>;

/// The variable may hold a launcher or flags too, as in `ccache g++`.
Command compiler_from(const char* variable, const std::string& fallback) {
  const char* const chosen = std::getenv(variable);
  if (chosen == nullptr || *chosen == '\0') return {fallback};
  if (fs::exists(chosen)) return {chosen};
  Command words = split(chosen, ' ');
  std::erase(words, "");
  return words;
}

Command nvcc_command(const std::vector<std::string>& flags) {
  const bool use_usual_place = !find_program("nvcc") && find_program("/usr/local/cuda/bin/nvcc");
  Command command = compiler_from("CUDACXX", use_usual_place ? "/usr/local/cuda/bin/nvcc" : "nvcc");
  if (!find_program(command.front())) {
    throw Unavailable(cat("cannot compile a .cu file: ", command.front(),
                          " is not found; put nvcc on PATH or set CUDACXX"));
  }
  command.insert(command.end(), {"-shared", "-Xcompiler=-fPIC"});
  // Unlike a host compiler, nvcc objects to an option that is given twice.
  const auto unless_given = [&](std::initializer_list<std::string_view> prefixes,
                                const char* flag) {
    const auto is_given = [&](std::string_view prefix) {
      return std::ranges::any_of(
          flags, [&](const std::string& given) { return given.starts_with(prefix); });
    };
    if (std::ranges::none_of(prefixes, is_given)) command.emplace_back(flag);
  };
  unless_given({"-O", "--optimize"}, "-O2");
  unless_given({"-std", "--std"}, "-std=c++20");
  unless_given({"-arch", "-gencode", "--gpu-architecture", "--generate-code"}, "-arch=native");
  return command;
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
  Command command =
      is_cuda ? nvcc_command(spec.compiler_flags) : host_command(file.extension() == ".c");
  // nvcc hands paths to a shell, so it sees the user's only through links with plain names.
  const fs::path linked_file = folder.path() / "kernel.cu";
  const fs::path linked_folder = folder.path() / "beside";
  if (is_cuda) {
    fs::create_symlink(file, linked_file);
    fs::create_directory_symlink(file.parent_path(), linked_folder);
    command.push_back(cat("-I", linked_folder.string()));
  }
  spec.library = (folder.path() / "kernel.so").string();
  command.insert(command.end(), {cat("-I", headers.string()),
                                 (is_cuda ? linked_file : file).string(), "-o", spec.library});
  command.insert(command.end(), spec.compiler_flags.begin(), spec.compiler_flags.end());
  command.emplace_back("-lm");

  Finished compiled = run_program(command, {cat("TMPDIR=", folder.path().string())});
  if (compiled.succeeded) return;
  boost::replace_all(compiled.output, linked_file.string(), spec.file);
  boost::replace_all(compiled.output, linked_folder.string(), file.parent_path().string());
  compiled.output.erase(compiled.output.find_last_not_of('\n') + 1);
  refuse(spec.file, " does not compile; fix it, or give ", spec.spelling.of("compiler_flags"), '\n',
         compiled.output);
}

}  // namespace rngcheck::contracts
