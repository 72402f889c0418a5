#pragma once

#include <cstdint>

namespace rngcheck::bench {

/// Queues a kernel that writes the whole 16-byte pieces of `out` and works nothing out.
void store_only(void* out, int64_t bytes, void* stream);

}  // namespace rngcheck::bench
