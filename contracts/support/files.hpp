// Each function refuses, with the path and the system's reason, if the file system does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "contracts/support/signals.hpp"

namespace rngcheck::contracts {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// Refuses a file of more than `most` bytes, before it is read if its size is known.
std::string read_file(const std::filesystem::path& path, size_t most = SIZE_MAX);

/// Replaces a file only once all of it is on disk; until `commit` the old one stays whole.
/// A device or a pipe is written directly, as is standard output for an empty path. A pipe
/// whose reader has gone throws Interrupted.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::optional<DoomedFile> draft_;
  Descriptor file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Makes the folder if need be, and keeps other processes that lock it waiting while this lives.
Descriptor lock_folder(const std::filesystem::path& folder);

/// Its path is safe to hand to a compiler driver that runs a shell.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Percent-encodes all but letters, digits and `_.:=/+-`, so that any text is one plain word.
std::string escape_word(std::string_view text);
std::string unescape_word(std::string_view word);

}  // namespace rngcheck::contracts
