// Peers in Python. The script runs beside us, and times a peer whenever its turn comes.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "contracts/support/process.hpp"
#include "tools/bench/job.hpp"

namespace rngcheck::bench {

class Script {
 public:
  /// Refuses a script that cannot be read, or an interpreter that is not there.
  Script(const std::string& python, const std::string& path);

  /// Its peers for the job, which last until the next job's.
  void enter(const Job& job, Arena& arena);
  /// The version of each framework that it has used, or why it could not.
  std::vector<std::string> notes();

 private:
  /// A line of JSON each way, on the script's descriptor 3.
  nlohmann::json ask(const nlohmann::json& question);
  [[noreturn]] void lost();

  std::string path_;
  contracts::Descriptor socket_;
  std::optional<contracts::Child> child_;
};

}  // namespace rngcheck::bench
