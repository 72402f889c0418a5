#pragma once

#include <functional>
#include <memory>

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

using WholeWriter = std::function<void(const Tensor& whole, const Execution&)>;

/// A call of i32 or i64 that can only be made all at once. If it is asked for a part, it keeps the
/// whole output in the memory of that part's device.
std::unique_ptr<Call> make_whole_call(const Request& request, WholeWriter writer);

}  // namespace rngcheck::detail
