#include "contracts/run/shard.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/support/process.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::contracts {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAreArray;

std::vector<Job> jobs_on(const std::vector<Backend>& backends) {
  std::vector<Job> jobs;
  for (const char* subject : {"a", "b", "c", "d"}) {
    for (const Contract& contract : all_contracts()) {
      for (const Backend backend : backends) jobs.push_back({subject, contract.name, backend});
    }
  }
  return jobs;
}

/// The jobs that the binary reports on.
std::vector<std::string> jobs_run(std::vector<std::string> words, const std::string& shard) {
  words.insert(words.begin(), RNGCHECK_PROGRAM);
  words.insert(words.end(), {"--quick", "--contract=offset,memory,range", "--format=json", "-j1",
                             cat("--shard=", shard)});
  const Finished run = run_program(words, {});
  EXPECT_TRUE(run.succeeded) << run.output;
  const auto report = nlohmann::json::parse(run.output);
  std::vector<std::string> jobs;
  for (const auto& result : report.at("results")) {
    jobs.push_back(result.at("subject").dump() + result.at("contract").dump() +
                   result.at("backend").dump());
  }
  return jobs;
}

TEST(Shard, PartitionsTheJobsEvenly) {
  const std::vector<Job> jobs = jobs_on({Backend::reference, Backend::cpu});
  for (const int64_t count : {1, 2, 3, 16, 1000}) {
    std::vector<Job> together;
    for (int64_t number = 1; number <= count; ++number) {
      const std::vector<Job> part = jobs_of_shard(jobs, {number, count});
      EXPECT_NEAR(part.size(), static_cast<double>(jobs.size()) / count, 2);
      together.insert(together.end(), part.begin(), part.end());
    }
    EXPECT_THAT(together, UnorderedElementsAreArray(jobs)) << count;
  }
}

TEST(Shard, IsTheSameWhateverTheBackEnds) {
  std::vector<Job> with_gpu = jobs_of_shard(jobs_on({Backend::cpu, Backend::cuda}), {2, 3});
  std::erase_if(with_gpu, [](const Job& job) { return job.backend == Backend::cuda; });
  EXPECT_EQ(with_gpu, jobs_of_shard(jobs_on({Backend::cpu}), {2, 3}));
}

TEST(Shard, RefusesBadValues) {
  for (const char* text :
       {"", "1", "0/2", "3/2", "1/0", "-1/2", "1/2/3", "a/b", "1.5/2", "1/", "1/99999999999"}) {
    RNGCHECK_EXPECT_REFUSED(parse_shard(text, "--shard"), "--shard");
  }
  EXPECT_THAT(run_program({RNGCHECK_PROGRAM, "check", "--shard=3/2"}, {}).output,
              HasSubstr("I in --shard I/N"));
}

TEST(Shard, PartsOfACommandMakeUpTheWhole) {
  using Words = std::vector<std::string>;
  for (const Words& command :
       {Words{"check", "portable:bits"},
        Words{"audit", RNGCHECK_SOURCE_DIR "/examples/sound.cpp", "--expect=uniform"}}) {
    Words together = jobs_run(command, "1/2");
    std::ranges::copy(jobs_run(command, "2/2"), std::back_inserter(together));
    EXPECT_THAT(together, UnorderedElementsAreArray(jobs_run(command, "1/1")));
  }
}

}  // namespace
}  // namespace rngcheck::contracts
