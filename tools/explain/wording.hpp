// A match in words.
#pragma once

#include <string>
#include "tools/explain/search.hpp"

namespace rngcheck::explain {

/// `offset 8`, or `after 1000 words`.
std::string place_text(const Origin& origin);
/// `mean=3 std=0.5`; empty if all are the defaults.
std::string params_text(const Params& params);
/// `108 SMs x 2048 threads (A100)`; empty if the GPU plays no part.
std::string gpu_text(const Match& match);

/// `torch-cuda normal, offset 8, 108 SMs x 2048 threads (A100); all 4194304 values match`
std::string match_text(const Match& match);

/// The shell command that writes the call's output to `replica.npy`.
std::string dump_command(const Match& match);

}  // namespace rngcheck::explain
