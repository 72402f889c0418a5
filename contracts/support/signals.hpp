// How a process ends when it is told to, without leaving children or files behind.
#pragma once

#include <string>

namespace rngcheck::contracts {

/// Thrown so that children and temporary files are cleaned up before the signal takes effect.
struct Interrupted {
  int signal;
};

/// From now on SIGINT, SIGTERM and SIGHUP wait for `throw_if_interrupted`.
void defer_interrupts();
void throw_if_interrupted();

/// From now on they end the process at once, and delete each `DoomedFile`. It is for work that has
/// no children, and loops too deep to ask.
void heed_interrupts_at_once();

/// A write to a closed pipe, or past a limit on file size, then fails instead of ending the
/// process.
void survive_failed_writes();

/// A file that an interrupt should not leave behind while this lives.
class DoomedFile {
 public:
  explicit DoomedFile(std::string path);
  ~DoomedFile();
  DoomedFile(const DoomedFile&) = delete;
  DoomedFile& operator=(const DoomedFile&) = delete;

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

/// "SIGSEGV (Segmentation fault)"
std::string describe_signal(int number);

}  // namespace rngcheck::contracts
