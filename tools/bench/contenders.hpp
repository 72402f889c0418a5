// Who takes part in a job. A file each.
#pragma once

#include <optional>
#include <string_view>

#include "rngcheck/profile.hpp"
#include "tools/bench/job.hpp"

namespace rngcheck::bench {

// Ours, its limit, and the peers that are written in C++.
void enter_generator(const Job& job, Arena& arena);
void enter_categorical(const Job& job, Arena& arena);
void enter_multiplex(const Job& job, Arena& arena);
void enter_sequence_erase(const Job& job, Arena& arena);

/// Enters nothing if cuRAND is not installed, or has nothing like the op.
void enter_curand(std::string_view profile, std::string_view op, const Tensor& out, Arena& arena);
bool has_curand();

/// Random123 and the standard library, if they have something like the op.
void enter_host_peers(const OpInfo& op, const Tensor& out, Arena& arena);
bool has_random123();

}  // namespace rngcheck::bench
