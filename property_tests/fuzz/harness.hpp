// A parser may refuse its input. Any other exception, like a failed `require`, is a finding.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "rngcheck/error.hpp"

namespace rngcheck::fuzz {

/// Each harness defines it.
void try_input(std::string_view input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

/// False if `parse` refuses.
bool accepts(const auto& parse) {
  try {
    parse();
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

}  // namespace rngcheck::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): one harness a program
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  rngcheck::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
