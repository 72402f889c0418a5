#include "contracts/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

#include "contracts/support/memory.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_path(std::string_view action, const fs::path& path) {
  const std::string reason = std::strerror(errno);
  refuse("cannot ", action, " ", path.empty() ? "standard output" : path.string(), ": ", reason);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string read_file(const fs::path& path, size_t most) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) refuse_path("read", path);
  const auto require_room = [&](size_t size) {
    if (size > most)
      refuse("cannot read ", path.string(), ": it is over the limit of ", size_text(most));
  };
  std::string text;
  if (struct stat status{}; fstat(file.get(), &status) == 0) {
    require_room(status.st_size);
    text.reserve(status.st_size);
  }
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (count < 0) refuse_path("read", path);
    require_room(text.size() + count);
    text.append(buffer.data(), count);
  }
  return text;
}

OutputFile::OutputFile(const fs::path& path) : path_(path.empty() ? path : fs::absolute(path)) {
  struct stat existing{};
  const bool exists = !path.empty() && stat(path.c_str(), &existing) == 0;
  if (path.empty()) {
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(existing.st_mode)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (exists) path_ = fs::canonical(path);  // A symbolic link stays one.
    const fs::path draft =
        path_.parent_path() / cat(".rngcheck-", to_hex(std::random_device()(), 4), ".tmp");
    file_ = Descriptor(
        open(draft_.emplace(draft.string()).path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file_.get() >= 0 && exists) fchmod(file_.get(), existing.st_mode & 0777);
  }
  if (file_.get() < 0) fail();
}

OutputFile::~OutputFile() {
  if (draft_) unlink(draft_->path());
}

void OutputFile::fail() const { refuse_path("write", path_); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
    if (count < 0 && errno == EPIPE) throw Interrupted{SIGPIPE};
    if (count < 0) fail();
    bytes.remove_prefix(count);
  }
}

void OutputFile::commit() {
  if (!draft_) return;
  if (fsync(file_.get()) != 0 || rename(draft_->path(), path_.c_str()) != 0) fail();
  draft_.reset();
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

Descriptor lock_folder(const fs::path& folder) {
  std::error_code ignored;  // Opening it gives the reason.
  fs::create_directories(folder, ignored);
  Descriptor handle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (handle.get() < 0 || flock(handle.get(), LOCK_EX) != 0) refuse_path("lock the folder", folder);
  return handle;
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const std::string usual = fs::temp_directory_path(error).string();
  const bool is_plain = !error && usual.starts_with('/') && escape_word(usual) == usual;
  std::string pattern = (fs::path(is_plain ? usual : "/tmp") / "rngcheck-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) refuse_path("make the folder", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string escape_word(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = (byte < 128 && std::isalnum(byte) != 0) ||
                          std::string_view("_.:=/+-").find(letter) != std::string_view::npos;
    word += is_plain ? cat(letter) : cat('%', to_hex(byte, 1));
  }
  return word;
}

std::string unescape_word(std::string_view word) {
  std::string text;
  for (size_t i = 0; i < word.size(); ++i) {
    if (word[i] != '%') {
      text += word[i];
      continue;
    }
    if (i + 2 >= word.size()) refuse("'", word, "' ends in the middle of a % escape");
    text += static_cast<char>(parse_unsigned(cat("0x", word.substr(i + 1, 2)), "a % escape"));
    i += 2;
  }
  return text;
}

}  // namespace rngcheck::contracts
