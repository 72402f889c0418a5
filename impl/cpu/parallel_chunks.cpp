#include "impl/cpu/parallel_chunks.hpp"

#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>

namespace rngcheck::cpu {
namespace {

/// The library may be loaded after the fork, into a process whose framework has used OpenMP.
bool was_forked_without_exec() {
  constexpr unsigned kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  // After the program's name come its state, five numbers and its flags.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

bool watch_for_forks() noexcept;

/// Not set at the first call, which may itself come after a fork.
bool forked = watch_for_forks();

bool watch_for_forks() noexcept {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return was_forked_without_exec();
}

}  // namespace

bool is_forked_child() { return forked; }

}  // namespace rngcheck::cpu
