#include "tools/explain/wording.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <vector>

#include "rngcheck/gpus.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::explain {
namespace {

std::string extent_text(const Extent& extent, int64_t count) {
  if (count == 1 && extent.inexact == 0) return "the one value matches";
  std::string text = extent.length == count
                         ? cat("all ", count, " values match")
                         : cat("the first ", extent.length, " of ", count, " values match");
  if (extent.inexact > 0) {
    text += cat(" but for rounding, in ", extent.inexact, " of them from element ",
                extent.first_inexact, " on");
  }
  if (extent.length < count) text += cat("; the match ends at element ", extent.length);
  return text;
}

std::string gpu_options(const Match& match) {
  if (!match.origin.geometry) return "";
  if (!match.gpus.empty()) return cat(" --gpu ", match.gpus.front());
  return cat(" --sm-count ", match.origin.geometry->sm_count, " --threads-per-sm ",
             match.origin.geometry->threads_per_sm);
}

}  // namespace

std::string place_text(const Origin& origin) {
  if (placing_of(*origin.profile) == Placing::by_offset) return cat("offset ", origin.offset);
  return origin.offset == 0 ? "first call after seeding" : cat("after ", origin.offset, " words");
}

std::string params_text(const Params& params) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : params) fields.push_back(cat(name, '=', param_text(value)));
  return join(fields, " ");
}

std::string gpu_text(const Match& match) {
  if (!match.origin.geometry) return "";
  if (match.gpus.size() == known_gpus().size()) return "any known GPU";
  std::string names = join(match.gpus);
  std::ranges::transform(names, names.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  if (!names.empty()) names = cat(" (", names, ')');
  if (match.fits_larger_gpus) return cat("any GPU with enough threads", names);
  return cat(match.origin.geometry->sm_count, " SMs x ", match.origin.geometry->threads_per_sm,
             " threads", names);
}

std::string match_text(const Match& match) {
  const Origin& origin = match.origin;
  std::vector<std::string> parts = {cat(origin.profile->name, ' ', origin.request.op),
                                    origin.request.dtype == DType::bf16 ? "in bf16" : "",
                                    params_text(origin.request.params),
                                    place_text(origin),
                                    gpu_text(match),
                                    match.column_major ? "in column-major order" : ""};
  std::erase(parts, "");
  return cat(join(parts), "; ", extent_text(match.extent, origin.request.n));
}

std::string dump_command(const Match& match) {
  const Origin& origin = match.origin;
  const std::string dump =
      cat("rngcheck dump --profile ", origin.profile->name, gpu_options(match));
  std::string call = cat(dump, " --op ", origin.request.op, " --dtype ", origin.request.dtype,
                         " --n ", origin.request.n);
  for (const auto& [name, value] : origin.request.params) {
    call += cat(" --param ", name, '=', param_text(value));
  }
  const std::string seed = cat(" --seed ", origin.seed);
  const std::string output = " --format npy -o replica.npy";
  if (origin.offset == 0) return cat(call, seed, output);
  if (placing_of(*origin.profile) == Placing::by_offset) {
    return cat(call, seed, " --offset ", origin.offset, output);
  }
  return cat(dump, " --op bits --n ", origin.offset, seed,
             " --count 0 --save-state replica.state && ", call, " --load-state replica.state",
             output);
}

}  // namespace rngcheck::explain
