#include "property_tests/support/property.hpp"

#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <sstream>

#include "rngcheck/text.hpp"

namespace rngcheck::testing {

bool soaking() { return std::getenv("RNGCHECK_SOAK") != nullptr; }

void for_all(int cases, const std::function<void()>& property, uint64_t seed) {
  // RapidCheck's own configuration has a fresh seed, or the one in RC_PARAMS.
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  params.maxSuccess = cases;
  if (soaking()) {
    params.maxSuccess *= parse_integer(std::getenv("RNGCHECK_SOAK"), "RNGCHECK_SOAK", 1, 100000);
  } else {
    params.seed = seed;
  }
  rc::detail::TestListenerAdapter quiet;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params, quiet);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>())
      << message.str() << "\nRC_PARAMS=seed=" << params.seed;
}

rc::Gen<int64_t> between(int64_t least, int64_t most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<int64_t>(least, most + 1));
}

rc::Gen<uint64_t> edgy_u64() {
  const auto edge =
      rc::gen::element<uint64_t>(0, 4, 1ULL << 31, 1ULL << 32, 1ULL << 33, 1ULL << 34, 1ULL << 63);
  return rc::gen::oneOf(
      rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()),
      rc::gen::apply([](uint64_t at, int64_t step) { return at + static_cast<uint64_t>(step); },
                     edge, between(-1, 1)));
}

rc::Gen<int64_t> edgy_size(int64_t most) {
  const auto power = rc::gen::map(between(0, std::bit_width(static_cast<uint64_t>(most))),
                                  [](int64_t bits) { return int64_t{1} << bits; });
  const auto block =
      rc::gen::map(between(0, most / 256), [](int64_t count) { return count * 256; });
  const auto near = [most](int64_t at, int64_t step) {
    return std::clamp<int64_t>(at + step, 0, most);
  };
  return rc::gen::oneOf(between(0, std::min<int64_t>(most, 40)), between(0, most),
                        rc::gen::apply(near, power, between(-1, 1)),
                        rc::gen::apply(near, block, between(-1, 1)));
}

}  // namespace rngcheck::testing
