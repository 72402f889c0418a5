#pragma once

/// Builds a function also for AVX2 and AVX-512, and lets the loader choose. All give the same bits.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define RNGCHECK_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define RNGCHECK_VECTORISED
#endif
