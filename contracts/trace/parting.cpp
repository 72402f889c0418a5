#include "contracts/trace/parting.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "contracts/trace/pairing.hpp"
#include "contracts/trace/wording.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

struct Why {
  std::string seen;
  std::string cause;
  std::string fix;
};

bool is_shared_by_threads(const Trace& trace, const Draw& draw) {
  return std::ranges::any_of(trace.draws, [&](const Draw& other) {
    return other.generator == draw.generator && other.thread != draw.thread && !other.in_backward &&
           trace.threads[other.thread].name != "MainThread";
  });
}

Why why_elsewhere(const Trace& a, const Draw& x, const Trace& b, const Draw& y) {
  const Origin& first = a.origin_of(x);
  const Origin& second = b.origin_of(y);
  const std::string drawn = cat(name_of_op(b, y), " is from ", name_of_generator(b, y));
  if (first.kind == Origin::Kind::entropy || second.kind == Origin::Kind::entropy) {
    return {cat(drawn, ", which was never seeded",
                first.kind == second.kind ? ""
                : first.is_unseeded()     ? " in the first run"
                                          : " in the second run"),
            "an unseeded generator", "seed it before its first draw"};
  }
  if (first.kind == Origin::Kind::seed && second.kind == first.kind && first.seed != second.seed) {
    return {cat(drawn, ", which has seed ", first.seed, " in the first run and ", second.seed,
                " in the second"),
            "another seed",
            "give both runs one seed, which does not come from the clock, a process id or a "
            "string's hash"};
  }
  if (is_shared_by_threads(a, x)) {
    return {cat(drawn, ", which other threads draw from too"),
            "threads take turns at one generator, in an order that varies",
            "give each thread a generator of its own"};
  }
  return {cat(drawn, ", which is at another position"), "another seed or restored state",
          "set the generator up in the same way in both runs"};
}

Why why_different(const Trace& a, const Draw& x, const Trace& b, const Draw& y) {
  const std::string both =
      cat("the first run draws ", name_of_op(a, x), ", and the second ", name_of_op(b, y));
  switch (difference_between(a, x, b, y)) {
    case Difference::generator:
      return {cat("the first run draws from ", name_of_generator(a, x), ", and the second from ",
                  name_of_generator(b, y)),
              "another generator or device", "draw on the same device, and move the result"};
    case Difference::op:
      return {both, "another op", "find what makes the runs take different paths here"};
    case Difference::shape:
      return {both, a.op_of(x).shape != b.op_of(y).shape ? "another shape" : "another dtype",
              "make them the same, or give this draw a generator of its own so that the others "
              "stay as they were"};
    case Difference::parameters:
      return {both, "other parameters", "give the op the same arguments"};
    case Difference::geometry:
      return {cat(name_of_op(b, y), " is launched for ", a.op_of(x).gpu,
                  " SMs and threads in the first run, and for ", b.op_of(y).gpu, " in the second"),
              "another GPU geometry, by which PyTorch shares out a stream",
              cat("use the same kind of GPU, or `rngcheck trace run --gpu ", a.op_of(x).gpu, "`")};
    case Difference::length:
      return {
          cat(name_of_op(b, y), " starts at the same position, but takes another number of words"),
          "other arguments, another version or another GPU geometry",
          "compare the op's arguments, the library's versions and the GPUs"};
    case Difference::start:
    case Difference::none:
      break;
  }
  return why_elsewhere(a, x, b, y);
}

}  // namespace

Finding describe_parting(const Trace& first, const Trace& second, const Parting& parting,
                         const std::string& thread) {
  const std::array traces = {&first, &second};
  const size_t side = parting.side_with_extra.value_or(1);
  const Trace& trace = *traces.at(side);
  const Draw& draw = *parting.draws.at(side);
  Why why;
  if (parting.side_with_extra) {
    why = {cat("only the ", side == 0 ? "first" : "second", " run draws ", name_of_op(trace, draw),
               " from ", name_of_generator(trace, draw)),
           side == 0 ? "a missing draw in the second run" : "an extra draw in the second run",
           "make it in both runs; or make it from a generator of its own or inside fork_rng, where "
           "it moves no other draw, and list it in --known"};
  } else {
    why = why_different(first, *parting.draws[0], second, *parting.draws[1]);
  }
  Finding finding{.line = line_of(trace, draw.site),
                  .is_on_gpu = is_on_gpu(trace, draw),
                  .seen = cat("the runs part at draw ", parting.agreed + 1,
                              thread.empty() ? "" : cat(" of ", thread), ": ", why.seen, '.'),
                  .cause = std::move(why.cause),
                  .fix = std::move(why.fix)};
  for (size_t s = 0; s < 2; ++s) {
    if (parting.draws.at(s) != nullptr)
      add_place(finding.places, *traces.at(s), s == 0 ? "first run" : "second run",
                parting.draws.at(s)->site);
  }
  for (size_t s = 0; s < 2; ++s) {
    if (!parting.side_with_extra || s == side)
      add_origin(finding.places, *traces.at(s), traces.at(s)->origin_of(*parting.draws.at(s)));
  }
  return finding;
}

}  // namespace rngcheck::contracts::trace
