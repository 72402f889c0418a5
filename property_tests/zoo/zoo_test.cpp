// Runs the rngcheck binary on the modules beside it, as zoo.txt lists them.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/model/contract.hpp"
#include "contracts/support/lines.hpp"
#include "contracts/support/process.hpp"
#include "property_tests/support/expectations.hpp"

namespace rngcheck::contracts {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

std::filesystem::path beside_us(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

struct Kernel {
  std::string file;
  std::string name;

  bool on_gpu() const { return file.starts_with("gpu_"); }
  std::string module() const { return beside_us(cat("zoo_", file, ".so")); }
  auto operator<=>(const Kernel&) const = default;
};

struct Fault : Kernel {
  std::string contract;
  Kernel control;
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }
void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

std::vector<Fault> faults(bool on_gpu) {
  std::vector<Fault> listed;
  for (const Line& line : read_lines(beside_us("zoo.txt"))) {
    const Words& words = line.words;
    const Fault fault{{words.at(0), words.at(1)},
                      words.at(2),
                      {on_gpu ? "gpu_controls" : "controls", words.at(3)}};
    if (fault.on_gpu() == on_gpu) listed.push_back(fault);
  }
  return listed;
}

std::set<Kernel> controls(bool on_gpu) {
  std::set<Kernel> distinct;
  for (const Fault& fault : faults(on_gpu)) distinct.insert(fault.control);
  return distinct;
}

Finished rngcheck(Words command) {
  command.insert(command.begin(), beside_us("rngcheck"));
  command.emplace_back("-j1");
  return run_program(command, {});
}

Json report_of(Words command) {
  command.emplace_back("--format=json");
  const std::string output = rngcheck(command).output;
  if (!Json::accept(output)) throw std::runtime_error(output);
  return Json::parse(output);
}

Json audit(const Kernel& kernel, Words options) {
  options.insert(options.begin(), {"audit", kernel.module(), "--subject", kernel.name});
  return report_of(options);
}

std::string pin(const Kernel& control, const TemporaryFolder& store) {
  const Finished update =
      rngcheck({"golden", "update", control.module(), control.name, "--store", store.path()});
  EXPECT_TRUE(update.succeeded) << update.output;
  return cat("--store=", store.path().string());
}

/// Null if there is none.
Json first_failure(const Json& report) {
  for (const Json& result : report.at("results")) {
    if (result.contains("failure")) return result["failure"];
  }
  return nullptr;
}

template <class Param>
class ZooTest : public ::testing::TestWithParam<Param> {
  void SetUp() override {
    if (this->GetParam().on_gpu()) RNGCHECK_NEEDS_GPU();
  }
};

using ZooFault = ZooTest<Fault>;
using ZooControl = ZooTest<Kernel>;

TEST_P(ZooFault, FailsItsContractAndReplays) {
  const Fault& fault = GetParam();
#ifdef __SANITIZE_ADDRESS__
  if (fault.name.ends_with("past-a-full-grid")) GTEST_SKIP() << "too large under a sanitizer";
#endif
  const TemporaryFolder store;
  const bool hangs = fault.name.starts_with("hangs");
  const std::string timeout = hangs ? "--timeout=0.5" : "--timeout=60";
  Words options = {"--contract", fault.contract, timeout};
  if (fault.contract == "golden") options.push_back(pin(fault.control, store));

  const Json report = audit(fault, options);
  const Json failure = first_failure(report);
  ASSERT_FALSE(failure.is_null()) << report.dump(2);
  EXPECT_EQ(report["exit_code"], 1);
  const Json replayed = report_of({"replay", failure.at("token"), timeout});
  EXPECT_FALSE(first_failure(replayed).is_null()) << failure.dump(2) << replayed.dump(2);
}

TEST_P(ZooControl, PassesEveryContract) {
  const Kernel& control = GetParam();
  const TemporaryFolder store;
  Words options = {"--quick"};
  // A control that skipped the contract of its fault would prove nothing. Only one of rare values
  // may, since it has too few of them at these sizes.
  const bool is_sparse = control.name.starts_with("rare-");
  for (const Fault& fault : faults(control.on_gpu())) {
    if (fault.control != control || is_sparse) continue;
    options.push_back(cat("--require=", fault.contract));
    if (fault.contract == "golden") options.push_back(pin(control, store));
  }
  const Json report = audit(control, options);
  EXPECT_EQ(report["counts"]["fail"], 0) << report.dump(2);
  if (!is_sparse) {
    EXPECT_EQ(report["exit_code"], 0) << report.dump(2);
  }
}

TEST(Zoo, AKernelThatSpoilsItsInputIsStillFittedOnFreshOnes) {
  const Json report =
      audit({"memory", "input-overwritten"},
            {"--quick", "--contract=distribution,disjoint", "--require=distribution,disjoint"});
  EXPECT_EQ(report["exit_code"], 0) << report.dump(2);
}

TEST(Zoo, HasAFaultForEveryContract) {
  std::set<std::string> broken;
  for (const bool on_gpu : {false, true}) {
    for (const Fault& fault : faults(on_gpu)) broken.insert(fault.contract);
  }
  for (const Contract& contract : all_contracts())
    EXPECT_THAT(broken, ::testing::Contains(contract.name));
}

TEST(Zoo, ListsEveryKernelOfItsModules) {
  std::set<Kernel> listed = controls(false);
  for (const Fault& fault : faults(false)) listed.insert(fault);
  std::set<std::string> files;
  for (const Kernel& kernel : listed) files.insert(kernel.file);
  std::set<Kernel> exported;
  for (const std::string& file : files) {
    // Without a store this contract is a skip, so nothing runs.
    const Json report = report_of({"audit", Kernel{file}.module(), "--contract=golden"});
    for (const Json& result : report.at("results")) exported.insert({file, result["subject"]});
  }
  EXPECT_EQ(exported, listed);
}

constexpr auto kTestName = [](const auto& test) {
  std::string name = test.param.name;
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
  return name;
};

INSTANTIATE_TEST_SUITE_P(Cpu, ZooFault, ::testing::ValuesIn(faults(false)), kTestName);
INSTANTIATE_TEST_SUITE_P(Cpu, ZooControl, ::testing::ValuesIn(controls(false)), kTestName);
INSTANTIATE_TEST_SUITE_P(Gpu, ZooFault, ::testing::ValuesIn(faults(true)), kTestName);
INSTANTIATE_TEST_SUITE_P(Gpu, ZooControl, ::testing::ValuesIn(controls(true)), kTestName);

}  // namespace
}  // namespace rngcheck::contracts
