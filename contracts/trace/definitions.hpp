// The records of a trace's file that give something a number.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "contracts/trace/files.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Refuses what is not a whole number from 0 to `most`.
uint64_t natural(const Json& value, uint64_t most = UINT64_MAX);

/// Adds to a trace's tables, and turns each file's own numbers into their indices.
class Definitions {
 public:
  enum class Kind : uint8_t { thread, site, op, generator, loader, epoch };

  explicit Definitions(Trace& trace) : trace_(trace) {}

  /// Lines are named from the first file's `folder`.
  void begin_file(const std::string& folder);
  void read(const Json& record);
  void add(Kind kind, const Json& number, Id index);

  /// Refuses a number that was not defined as that.
  Id find(Kind kind, const Json& number) const;
  /// Or kNone for 0.
  Id find_if_any(Kind kind, const Json& number) const;

 private:
  Id line_of(const Json& file_and_line);
  Site read_site(const Json& record);
  Id read_op(const Json& record);

  struct Defined {
    Kind kind;
    Id index;
  };

  Trace& trace_;
  std::unordered_map<uint64_t, Defined> defined_;
  std::map<std::string, Id> lines_;
  std::map<std::string, Id> ops_;
  std::map<std::string, Id> likes_;
};

}  // namespace rngcheck::contracts::trace
