// A trace's folder: a file for each process, and one for each command that recorded into it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"

namespace rngcheck::contracts::trace {

using Json = nlohmann::json;

struct TraceFile {
  std::filesystem::path path;
  Json header;
  /// A line that starts here or later may be unfinished, as its process may have been writing it.
  uint64_t finished_bytes = UINT64_MAX;
};

struct Folder {
  /// Those of processes, in the order in which they started.
  std::vector<TraceFile> files;
  int64_t stopped = 0;
  std::vector<std::string> endings;
};

/// Refuses one that has no trace, or has lost a part of it.
Folder open_folder(const std::filesystem::path& folder);

/// Those after the header. What `visit` refuses is refused with the file and line.
void for_each_record(const TraceFile& file, const std::function<void(const Json&)>& visit);

/// The command's own file. It may fail to be written, as a full disk must not stop the job.
class RunFile {
 public:
  /// Makes the folder. Refuses one that holds an earlier run, rather than one that is still going.
  RunFile(const std::filesystem::path& folder, const std::vector<std::string>& command);

  std::string name() const { return path_.filename().string(); }
  /// Notes how the job ended and how long its files are. `ending` is empty for a success.
  void seal(const std::string& ending);

 private:
  void append(const std::string& line);

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace rngcheck::contracts::trace
