#include "contracts/run/shard.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "contracts/checks/registry.hpp"

namespace rngcheck::contracts {

Shard parse_shard(std::string_view text, std::string_view option) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) refuse(option, " must be I/N, such as 1/4, not '", text, "'");
  const int64_t count = parse_integer(parts[1], cat("N in ", option, " I/N"), 1, INT32_MAX);
  return {parse_integer(parts[0], cat("I in ", option, " I/N"), 1, count), count};
}

std::vector<Job> jobs_of_shard(std::vector<Job> jobs, Shard shard) {
  // Dealt in order of weight, so that every shard gets its share of the long contracts.
  const auto key_of = [](const Job& job) {
    return std::tuple(find_contract(job.contract).weight, job.contract, job.subject);
  };
  std::map<std::tuple<int, std::string, std::string>, int64_t> numbers;
  for (const Job& job : jobs) numbers[key_of(job)] = 0;
  int64_t dealt = 0;
  for (auto& [key, number] : numbers) number = (dealt++ % shard.count) + 1;
  std::erase_if(jobs, [&](const Job& job) { return numbers.at(key_of(job)) != shard.number; });
  return jobs;
}

}  // namespace rngcheck::contracts
