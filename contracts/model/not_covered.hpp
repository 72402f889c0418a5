// Why a trial, or a whole contract, has no verdict. None of them ever counts as a pass.
#pragma once

#include <stdexcept>

namespace rngcheck::contracts {

/// It could not be run or decided.
class NotCovered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// It says nothing about this subject, so no evidence is missing.
class DoesNotApply : public NotCovered {
 public:
  using NotCovered::NotCovered;
};

/// The subject does not take that size, but may take another.
class Declined : public NotCovered {
 public:
  using NotCovered::NotCovered;
};

/// More values would decide it.
class TooLittleData : public NotCovered {
 public:
  using NotCovered::NotCovered;
};

/// A larger machine would run it.
class TooLittleMemory : public NotCovered {
 public:
  TooLittleMemory() : NotCovered("there is too little memory for that size") {}
};

/// No NotCovered, so that it passes through code which tries something else instead.
class OutOfTime : public std::runtime_error {
 public:
  OutOfTime() : std::runtime_error("the time budget ran out") {}
};

}  // namespace rngcheck::contracts
