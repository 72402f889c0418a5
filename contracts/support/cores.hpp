#pragma once

#include <sched.h>

namespace rngcheck::contracts {

/// Those that this process may run on.
inline int core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace rngcheck::contracts
