// How findings speak of a trace's parts.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/trace/finding.hpp"
#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// "1 draw", "2 draws".
std::string counted(int64_t count, std::string_view noun);

/// "rank 1's worker 0".
std::string name_of_process(const Trace& trace, Id process);

/// With the line that made it, unless it is a global one.
std::string name_of_generator(const Trace& trace, const Draw& draw);

/// "bernoulli_ float32[8, 16] p=0.5".
std::string name_of_op(const Trace& trace, const Draw& draw);

const std::string& line_of(const Trace& trace, Id site);
bool is_on_gpu(const Trace& trace, const Draw& draw);

/// Each adds nothing for kNone, or for a line that is there in that role.
void add_place(std::vector<Place>& places, const Trace& trace, std::string role, Id site);
/// Where it was seeded or restored, and where its generator was made.
void add_origin(std::vector<Place>& places, const Trace& trace, const Origin& origin);
/// The first few lines of these.
void add_draws(std::vector<Place>& places, const Trace& trace, std::span<const Id> draws);
/// Where its loader and sampler were made and used.
void add_loader(std::vector<Place>& places, const Trace& trace, Id epoch);

}  // namespace rngcheck::contracts::trace
