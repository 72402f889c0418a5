// What is the same in two traces.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// One of the two, with names for its parts that hold in the other.
class Side {
 public:
  explicit Side(const Trace& own);

  /// Such as "job 1's rank 0", or "process 1's epoch 3's worker 0".
  const std::string& role_of(Id process) const { return roles_[process]; }
  /// It is one of several children, and no rank or loader's worker.
  bool has_siblings(Id process) const;
  /// Of its line's source and its op. It stays as the file moves or other lines are added.
  uint64_t statement_of(const Draw& draw) const;
  /// Whether a difference in it can reach the program's results.
  bool matters(const Draw& draw) const;

  const Trace& trace;

 private:
  std::vector<std::string> roles_;
  std::vector<uint64_t> statements_;
  /// By process id.
  std::map<int64_t, int> children_;
};

enum class Difference : uint8_t { none, generator, op, shape, start, parameters, geometry, length };

/// The first way in which they differ.
Difference difference_between(const Trace& a, const Draw& x, const Trace& b, const Draw& y);

}  // namespace rngcheck::contracts::trace
