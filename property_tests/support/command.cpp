#include "property_tests/support/command.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "contracts/run/worker.hpp"

namespace rngcheck::testing {

namespace fs = std::filesystem;

std::string rngcheck_binary() {
  return (fs::path(contracts::this_program()).parent_path() / "rngcheck").string();
}

std::string source_path(const std::string& relative) {
  return cat(RNGCHECK_SOURCE_DIR, '/', relative);
}

Ran rngcheck(const Words& arguments, void (*in_child)(),
             const std::function<void(int)>& meanwhile) {
  const contracts::TemporaryFolder folder;
  const fs::path out = folder.path() / "out";
  const fs::path err = folder.path() / "err";
  Words command = Words{rngcheck_binary()} + arguments;
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  const contracts::Descriptor out_file(creat(out.c_str(), 0600));
  const contracts::Descriptor err_file(creat(err.c_str(), 0600));
  const pid_t child = fork();
  if (child == 0) {
    dup2(out_file.get(), STDOUT_FILENO);
    dup2(err_file.get(), STDERR_FILENO);
    if (in_child != nullptr) in_child();
    execv(argv[0], argv.data());
    _exit(127);
  }
  if (meanwhile) meanwhile(child);
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), contracts::read_file(out),
          contracts::read_file(err), usage.ru_maxrss};
}

void expect_refused(const Words& arguments, const std::string& words) {
  SCOPED_TRACE(join(arguments, " "));
  const Ran ran = rngcheck(arguments);
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err, ::testing::HasSubstr(words));
  EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1) << ran.err;
}

Scratch::Scratch() : path_(parent_.path() / "it's \"a\" $(false) `folder`; *") {
  fs::create_directory(path_);
}

std::string Scratch::write(const std::string& name, const std::string& text) const {
  fs::create_directories((path_ / name).parent_path());
  contracts::write_file(path_ / name, text);
  return path(name);
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace rngcheck::testing
