#include <span>
#include <string>
#include <string_view>
#include "contracts/golden/case.hpp"
#include "contracts/run/token.hpp"
#include "contracts/support/sha256.hpp"
#include "property_tests/fuzz/harness.hpp"

void rngcheck::fuzz::try_input(std::string_view input) {
  using namespace contracts;
  // With its checksum, the input gets past the first check.
  const std::string signed_input =
      cat(input, ',', sha256(std::as_bytes(std::span(input))).substr(0, 4));
  for (const std::string_view token : {input, std::string_view(signed_input)}) {
    Replay replay;
    if (!accepts([&] { replay = parse_token(token); })) continue;
    const Replay again = parse_token(make_token(replay));
    require(again.job == replay.job && to_text(again.trial) == to_text(replay.trial),
            "a token reads back as it is written");
  }
}
