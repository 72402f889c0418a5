#pragma once

namespace rngcheck::contracts {

/// Whether the C library's f64 `log` rounds like the one that the frameworks were recorded with:
/// glibc's from 2.29 on, on a processor with fused multiply-add.
bool has_recorded_log();

}  // namespace rngcheck::contracts
