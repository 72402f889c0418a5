// What an audit can be asked. The command, the C++ call and Python all fill in this one struct.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rngcheck {

enum class AuditEffort { quick, standard, thorough };

/// Unless its comment says otherwise, each is the option of `rngcheck audit` with that name. Empty
/// means not given. New ones go last, since programs initialise these by position.
struct AuditOptions {
  std::string expect{};
  std::string like{};
  std::string store{};
  std::string known{};
  std::vector<std::string> contracts{};
  std::vector<std::string> require{};
  bool require_gpu = false;
  /// `--quick` and `--thorough`.
  AuditEffort effort = AuditEffort::standard;
  /// For a source file.
  std::vector<std::string> compiler_flags{};
  /// For a file: the seconds after which a call has hung.
  double timeout = 20;
  /// For `like`, such as {{"std", "0.02"}}.
  std::map<std::string, std::string> params{};
  /// For `like`: a model such as "a100", or its SMs and their threads, such as "108x2048".
  std::string gpu{};
  uint64_t seed = 0;
  /// In seconds.
  std::optional<double> budget{};
  /// Globs that choose among the subjects of a file.
  std::vector<std::string> subjects{};
  /// "I/N"
  std::string shard{};
  /// The cores to use. The command takes all, but a test runner has other tests for them.
  int jobs = 1;
  /// Known failures besides those in the file `known`: why, by contract.
  std::map<std::string, std::string> known_contracts{};
  /// First add the cases that `store` lacks, as `rngcheck golden update` does.
  bool update = false;
  /// Let that update change and remove cases too.
  bool force = false;
  /// "text", "json", "junit" or "html".
  std::string format = "text";
  /// For a file: "cpu" or "cuda", where its tensors are.
  std::string device{};
};

}  // namespace rngcheck
