#pragma once

#include <exception>
#include <string_view>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Runs a function of a user's kernel, so that an exception, a crash or a hang is the kernel's
/// failure. `what` names it, and `call` is the call that it serves, if there is one.
auto guarded(std::string_view what, const Trial* call, const auto& callback) {
  // As for a call, a slow but sound one must not be taken for hung.
  const InSubject marker(call, call != nullptr ? 2e-7 * static_cast<double>(call->size()) : 0);
  const auto fault = [&](std::string_view message) {
    return SubjectFault(cat(what, " threw an exception",
                            call != nullptr ? cat(" at n = ", call->size()) : "", message));
  };
  try {
    return callback();
  } catch (const std::exception& thrown) {
    throw fault(cat(": ", thrown.what()));
  } catch (...) {
    throw fault("");
  }
}

}  // namespace rngcheck::contracts
