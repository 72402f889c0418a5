#include "contracts/support/home_thread.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstddef>
#include <stdexcept>
#include <thread>
#include <vector>

namespace rngcheck::contracts {
namespace {

TEST(HomeThread, DoesEveryGuestsCallsAndKeepsThoseOfATurnTogether) {
  const std::thread::id home = std::this_thread::get_id();
  std::vector<std::thread::id> callers;
  HomeThread::host(4, [&] {
    const std::thread::id guest = std::this_thread::get_id();
    EXPECT_NE(guest, home);
    for (int round = 0; round < 100; ++round) {
      const HomeThread::Turn turn;
      for (int call = 0; call < 3; ++call) {
        HomeThread::run([&] {
          EXPECT_EQ(std::this_thread::get_id(), home);
          callers.push_back(guest);
        });
      }
    }
  });
  ASSERT_EQ(callers.size(), 1200U);
  for (size_t i = 0; i < callers.size(); ++i) EXPECT_EQ(callers[i], callers[i / 3 * 3]);
}

TEST(HomeThread, TheFirstErrorEndsEveryGuestAndComesOut) {
  std::atomic<int> calls = 0;
  const auto work = [&] {
    while (true) {
      HomeThread::run([&] {
        if (++calls == 50) throw std::domain_error("the fiftieth");
      });
    }
  };
  EXPECT_THROW(HomeThread::host(3, work), std::domain_error);
}

}  // namespace
}  // namespace rngcheck::contracts
