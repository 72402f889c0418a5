#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "contracts/run/executor.hpp"

namespace rngcheck::contracts {

/// Runs subjects on the calling thread, so a crash or a hang is the caller's too.
class InProcess final : public Executor {
 public:
  /// `store` is a golden store's folder, or empty.
  InProcess(Subjects subjects, const std::string& store);
  /// Gives back the memory that was kept from trial to trial.
  ~InProcess() override;
  InProcess(const InProcess&) = delete;
  InProcess& operator=(const InProcess&) = delete;

  Inventory inventory() const override { return take_inventory(subjects_); }
  int lane_count() const override { return 1; }
  bool isolates() const override { return false; }
  void spread(size_t count, const std::function<void(const Lane&, size_t)>& work) override;

  const Subject& subject(const std::string& name) const;
  Result run(const Job& job, const JobOptions& options, const Elsewhere& elsewhere = {}) const;
  Recording record(const std::string& name) const;

 private:
  Subjects subjects_;
  std::optional<GoldenStore> store_;
};

}  // namespace rngcheck::contracts
