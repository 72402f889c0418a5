#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdint>
#include <functional>

#include "property_tests/support/expectations.hpp"

namespace rngcheck::testing {

/// Whether RNGCHECK_SOAK is set, which makes property tests long and random.
bool soaking();

/// Runs `property`, which draws with `*generator` and asserts with RC_ASSERT, on `cases` inputs
/// from `seed`; when soaking, on that many times RNGCHECK_SOAK from a fresh one.
void for_all(int cases, const std::function<void()>& property, uint64_t seed = 1);

/// Any 64-bit number; half of them within 1 of 0 or of a power of two that code trips over.
rc::Gen<uint64_t> edgy_u64();
/// A size up to `most`; half of them within 1 of a power of two or of a multiple of 256.
rc::Gen<int64_t> edgy_size(int64_t most);
/// Uniform on [least, most], whatever RapidCheck's size.
rc::Gen<int64_t> between(int64_t least, int64_t most);

}  // namespace rngcheck::testing
