// Spreads one run over several machines or GPUs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "contracts/run/result.hpp"

namespace rngcheck::contracts {

/// Part `number` of `count`, from 1.
struct Shard {
  int64_t number = 1;
  int64_t count = 1;
};

/// Takes `I/N`, and names `option` if it is not that.
Shard parse_shard(std::string_view text, std::string_view option);

/// The shard's jobs, in their order. Each job is in exactly one of the shards, also when their
/// machines have different back ends. A contract's back ends stay together, because a known failure
/// need show on only one of them.
std::vector<Job> jobs_of_shard(std::vector<Job> jobs, Shard shard);

}  // namespace rngcheck::contracts
