#pragma once

#include <cstdint>
#include "impl/base/float_environment.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {

/// A call on a stream that cannot go back: every element is either made or skipped, in order.
class OrderedCall : public Call {
 public:
  explicit OrderedCall(int64_t n) : n_(n) {}

  void write(int64_t first, const Operands& part, const Execution& execution) final {
    const int64_t count = part.out.size();
    if (first < done_ || count > n_ - first) {
      refuse("a part of ", count, " elements from ", first,
             " is outside what is left of the call: ", done_, " to ", n_);
    }
    if (count == 0) return;
    const DefaultFloatEnvironment environment;
    skip_until(first);
    make(first, part, execution);
    done_ = first + count;
  }

  void finish() final {
    const DefaultFloatEnvironment environment;
    skip_until(n_);
  }

 protected:
  int64_t size() const { return n_; }

 private:
  virtual void skip(int64_t first, int64_t count) = 0;
  virtual void make(int64_t first, const Operands& part, const Execution& execution) = 0;

  void skip_until(int64_t index) {
    if (index > done_) skip(done_, index - done_);
    done_ = index;
  }

  int64_t n_;
  int64_t done_ = 0;
};

}  // namespace rngcheck::detail
