#include "contracts/trace/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <map>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr const char* kVersionKey = "rngcheck_trace";

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    // macOS leaves a hidden file beside each one that it copies.
    if (entry.path().extension() == ".jsonl" && !entry.path().filename().string().starts_with('.'))
      paths.push_back(entry.path());
  }
  if (error) refuse("cannot read the trace's folder ", folder.string(), ": ", error.message());
  std::ranges::sort(paths);
  return paths;
}

std::ifstream open_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) refuse(path.string(), " is not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("cannot read ", path.string(), ": ", std::strerror(errno));
  return file;
}

/// Null for an empty file, which is what a full disk leaves.
Json read_header(const fs::path& path) {
  std::ifstream file = open_file(path);
  std::string line;
  if (!std::getline(file, line)) return {};
  Json header = Json::parse(line, nullptr, false);
  const std::string place = cat(path.string(), ":1: ");
  if (header.is_discarded() && file.eof() && line.find(kVersionKey) != std::string::npos)
    refuse(place, "the trace is truncated: this line has no end");
  if (!header.is_object() || !header.contains(kVersionKey))
    refuse(place, "this is not an rngcheck trace");
  if (header[kVersionKey] != kVersion) {
    refuse(place, "the trace has version ", shortened(header[kVersionKey].dump()),
           ", and this rngcheck reads version ", kVersion, "; a newer one may read it");
  }
  const bool is_process =
      header["pid"].is_number_integer() && header["parent"].is_number_integer() &&
      header["start"].is_number_unsigned() && header["start"] < int64_t{1} << 61;
  if (!header["whole"].is_boolean() || !header["host"].is_string() ||
      !(header.contains("command") || (is_process && header["run"].is_string())))
    refuse(place, "the trace's header is damaged");
  return header;
}

/// How many bytes its whole lines take, and how many of them there are.
std::pair<uint64_t, int64_t> whole_lines(const fs::path& path) {
  std::ifstream file = open_file(path);
  std::pair<uint64_t, int64_t> whole;
  for (std::string line; std::getline(file, line) && !file.eof(); ++whole.second)
    whole.first += line.size() + 1;
  return whole;
}

/// The size of each of its files, or null if it has not been sealed.
Json read_seal(const TraceFile& run, Folder& folder) {
  Json sizes;
  std::string ending = "the job was still running, or rngcheck was killed with it";
  for_each_record(run, [&](const Json& seal) {
    const auto how = seal.at("ending").get<std::string>();
    ending = how.empty() ? "" : cat("the job ended with ", how);
    sizes = seal.at("sizes").get<std::map<std::string, uint64_t>>();
  });
  if (!ending.empty()) folder.endings.push_back(ending);
  for (const auto& [name, size] : sizes.items()) {
    const fs::path path = run.path.parent_path() / fs::path(name).filename();
    if (!fs::exists(path))
      refuse(run.path.string(), ":2: the trace is truncated: ", name, " is missing");
    if (fs::file_size(path) < size.get<uint64_t>()) {
      refuse(path.string(), ':', whole_lines(path).second + 1, ": the trace is truncated: it had ",
             size.dump(), " bytes, and has ", fs::file_size(path));
    }
  }
  return sizes;
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return static_cast<const char*>(names.nodename);
}

std::string as_line(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// Each command keeps its file locked. Another machine's lock may not show here.
bool is_going(const TraceFile& run) {
  bool is_sealed = false;
  for_each_record(run, [&](const Json&) { is_sealed = true; });
  const Descriptor file(open(run.path.c_str(), O_RDONLY | O_CLOEXEC));
  return !is_sealed &&
         (run.header["host"] != host_name() || flock(file.get(), LOCK_SH | LOCK_NB) < 0);
}

void require_no_earlier_run(const fs::path& folder) {
  for (const fs::path& path : files_in(folder)) {
    const Json header = read_header(path);
    if (header.is_null()) continue;
    const bool is_run = header.contains("command");
    if (is_run ? !is_going({path, header})
               : !fs::is_regular_file(folder / header["run"].get<std::string>())) {
      refuse(folder.string(), " holds an earlier trace (", path.filename().string(),
             "); remove it, or give another folder");
    }
  }
}

}  // namespace

Folder open_folder(const fs::path& path) {
  if (fs::is_regular_file(path)) refuse(path.string(), " is a file; give the trace's folder");
  const std::vector<fs::path> paths = files_in(path);
  if (paths.empty()) refuse(path.string(), " holds no trace: it has no .jsonl file");
  Folder folder;
  std::map<std::string, Json> seals;
  for (const fs::path& each : paths) {
    TraceFile file{each, read_header(each)};
    if (file.header.is_null() || file.header["whole"] == false) ++folder.stopped;
    if (file.header.is_null()) continue;
    if (file.header.contains("command")) {
      seals[each.filename().string()] = read_seal(file, folder);
    } else {
      folder.files.push_back(std::move(file));
    }
  }
  for (TraceFile& file : folder.files) {
    const auto seal = seals.find(file.header["run"].get<std::string>());
    if (seal == seals.end()) continue;
    const std::string name = file.path.filename().string();
    file.finished_bytes = seal->second.contains(name) ? seal->second[name].get<uint64_t>() : 0;
  }
  std::ranges::stable_sort(
      folder.files, {}, [](const TraceFile& file) { return file.header["start"].get<int64_t>(); });
  return folder;
}

void for_each_record(const TraceFile& file, const std::function<void(const Json&)>& visit) {
  std::ifstream text = open_file(file.path);
  std::string line;
  uint64_t bytes = 0;
  for (int64_t number = 1; std::getline(text, line); ++number, bytes += line.size() + 1) {
    if (number == 1 || line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const auto refuse_line = [&](const std::string& why) {
      refuse(file.path.string(), ':', number, ": ", shortened(why, 300));
    };
    const Json record = Json::parse(line, nullptr, false);
    if (record.is_discarded() && text.eof()) {
      if (bytes >= file.finished_bytes) return;
      refuse_line("the trace is truncated: this line has no end");
    }
    if (record.is_discarded()) refuse_line("the trace is damaged: this line is not JSON");
    try {
      visit(record);
    } catch (const Json::exception& error) {
      refuse_line(cat("the trace is damaged: ", error.what()));
    } catch (const InvalidArgument& error) {
      refuse_line(cat("the trace is damaged: ", error.what()));
    }
  }
  if (text.bad()) refuse("cannot read ", file.path.string(), ": ", std::strerror(errno));
}

RunFile::RunFile(const fs::path& folder, const std::vector<std::string>& command) {
  const auto is_full = [](int error) { return error == ENOSPC || error == EDQUOT; };
  std::string host = host_name();
  std::ranges::replace(host, '/', '_');
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  path_ =
      folder / cat("run-", host, '-', getpid(), '-', now / std::chrono::microseconds(1), ".jsonl");
  std::error_code error;
  fs::create_directories(folder, error);
  if (is_full(error.value())) return;
  if (error) refuse("cannot make the trace's folder ", folder.string(), ": ", error.message());
  require_no_earlier_run(folder);
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file_.get() < 0 && !is_full(errno))
    refuse("cannot write in the trace's folder ", folder.string(), ": ", std::strerror(errno));
  flock(file_.get(), LOCK_EX);
  // A process that cannot make its own file writes `false` over `true `.
  append(cat("{\"", kVersionKey, "\":", kVersion, ",\"whole\":true ,",
             as_line({{"host", host_name()}, {"command", command}}).substr(1)));
}

void RunFile::seal(const std::string& ending) {
  if (file_.get() < 0 || !fs::exists(path_) || fs::is_empty(path_)) return;
  Json sizes = Json::object();
  for (const fs::path& path : files_in(path_.parent_path())) {
    const Json header = read_header(path);
    if (header.contains("run") && header["run"] == name())
      sizes[path.filename().string()] = whole_lines(path).first;
  }
  append(as_line({{"ending", ending}, {"sizes", sizes}}));
}

void RunFile::append(const std::string& line) {
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (std::cmp_not_equal(write(file_.get(), line.data(), line.size()), line.size()))
    std::ignore = ftruncate(file_.get(), size);
}

}  // namespace rngcheck::contracts::trace
