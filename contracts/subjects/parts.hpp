#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "contracts/model/array.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::contracts {

/// Runs a call in bounded memory and hands `sink` the bytes of the elements of `wanted`, in order.
/// Dropout gets an aligned input of ones. The generator ends as after the whole call.
void stream_part(ProfileGenerator& generator, const Request& request, Part wanted,
                 const Execution& execution,
                 const std::function<void(std::span<const std::byte>)>& sink);

}  // namespace rngcheck::contracts
