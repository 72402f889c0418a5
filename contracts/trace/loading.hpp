// The draws that make a loader's items differ.
#pragma once

#include "contracts/trace/trace.hpp"

namespace rngcheck::contracts::trace {

/// Unlike those by which the workers and ranks of a stream agree on one order, to share it out.
inline bool is_augmentation(const Trace& trace, const Draw& draw) {
  if (!trace.is_fetch(draw) || draw.purpose != Draw::Purpose::program || draw.is_seed) return false;
  if (!trace.loaders[trace.epochs[draw.epoch].loader].is_iterable) return true;
  const Origin& origin = trace.origin_of(draw);
  const bool is_librarys_order =
      !trace.site_of(draw).is(Within::direct) && !trace.generators[draw.generator].is_global &&
      origin.site != kNone && !trace.sites[origin.site].is(Within::direct);
  return !trace.op_of(draw).is_permutation() && !is_librarys_order;
}

}  // namespace rngcheck::contracts::trace
