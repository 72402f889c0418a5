#include "tools/explain/search.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "impl/profiles/torch/versions.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/geometries.hpp"
#include "tools/explain/guesses.hpp"
#include "tools/explain/npy.hpp"
#include "tools/explain/permutations.hpp"
#include "tools/explain/scaling.hpp"
#include "tools/explain/scan.hpp"
#include "tools/explain/wording.hpp"

namespace rngcheck::explain {
namespace {

/// The values as a call may have written them.
struct Reading {
  std::shared_ptr<const Array> data;
  bool column_major = false;
};

struct Lead {
  Reading reading;
  Origin origin;
  bool is_likely = true;
  // What the last search of it gave.
  std::vector<Match> matches;
  bool is_complete = true;
};

/// NumPy has no bf16, so such tensors are saved as their bits or widened.
std::optional<Array> as_bf16(const Array& data) {
  const bool is_widened = data.dtype() == DType::f32;
  if (!is_widened && data.dtype() != DType::u16 && data.dtype() != DType::i16) return std::nullopt;
  for (int64_t i = 0, count = data.size(); is_widened && i < count; ++i) {
    if (data.bits(i) % (1 << 16) != 0) return std::nullopt;
  }
  Array narrow({data.operand.name, DType::bf16, {data.size()}});
  for (int64_t i = 0, count = data.size(); i < count; ++i) {
    narrow.set_bits(i, data.bits(i) >> (is_widened ? 16 : 0));
  }
  return narrow;
}

std::vector<Reading> readings_of(const Array& data, bool column_major) {
  std::vector<Reading> readings = {{{std::shared_ptr<void>(), &data}}};
  if (column_major) {
    auto other = std::make_shared<const Array>(transposed(data));
    if (other->bytes != data.bytes) readings.push_back({std::move(other), true});
  }
  for (const Reading& reading : std::vector(readings)) {
    if (auto narrow = as_bf16(*reading.data)) {
      readings.push_back({std::make_shared<const Array>(std::move(*narrow)), reading.column_major});
    }
  }
  return readings;
}

std::vector<Lead> leads_for(const Array& data, const SearchOptions& options) {
  const std::vector<Reading> readings = readings_of(data, options.column_major);
  const bool has_narrow_reading = readings.back().data->dtype() != data.dtype();
  std::vector<Lead> leads;
  for (const Reading& reading : readings) {
    const detail::OpDefinition* const likeliest = likeliest_op(*reading.data);
    // f32 values that all fit bf16 seldom do so by chance, unless they are a mask.
    const bool is_widened = reading.data->dtype() == DType::f32 && has_narrow_reading;
    for (Origin& origin : guess_origins(*reading.data, options.seed, options.params)) {
      const bool is_continuous = term_size(origin).has_value();
      if (is_continuous && is_widened && data.size() > 2) continue;
      const bool is_likely =
          !is_continuous || likeliest == nullptr || origin.op().definition == likeliest;
      leads.push_back({reading, std::move(origin), is_likely});
    }
  }
  if (leads.empty() && !options.params.empty()) {
    std::vector<std::string> names;
    for (const auto& param : options.params) names.push_back(param.first);
    refuse("no op in ", data.dtype(), " takes ", join(names, " and "), "; see `rngcheck list`");
  }
  return leads;
}

void follow(Lead& lead, uint64_t last_offset, bool may_scale) {
  const Array& data = *lead.reading.data;
  const Scan scan =
      scan_offsets(lead.origin, data, last_offset, may_scale && term_size(lead.origin));
  lead.is_complete = scan.is_complete;
  lead.matches.clear();
  for (const Sighting& sighting : scan.sightings) {
    std::optional<Origin> origin = lead.origin;
    origin->offset = sighting.offset;
    if (sighting.scaling) origin = recover_parameters(*origin, data, *sighting.scaling);
    if (!origin) continue;
    Match match = match_on_best_gpu(*origin, data);
    match.column_major = lead.reading.column_major;
    if (match.extent.length >= sighting.least_length) lead.matches.push_back(std::move(match));
  }
}

void follow_all(std::vector<Lead>& leads, bool likely, uint64_t last_offset, bool may_scale) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < leads.size(); i = next++) {
      if (leads[i].is_likely == likely) follow(leads[i], last_offset, may_scale);
    }
  };
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
}

std::vector<Match> best_of(const std::vector<Lead>& leads) {
  std::vector<Match> best;
  for (const Lead& lead : leads) {
    for (const Match& match : lead.matches) {
      if (!best.empty() && match.extent.merit() > best.front().extent.merit()) best.clear();
      if (best.empty() || match.extent.merit() == best.front().extent.merit()) {
        best.push_back(match);
      }
    }
  }
  // Values that both versions of a framework give are put down to the earlier.
  const std::vector<Match> all = best;
  std::erase_if(best, [&](const Match& match) {
    const Profile* const earlier = detail::earlier_version(*match.origin.profile);
    return std::ranges::any_of(all,
                               [&](const Match& other) { return other.origin.profile == earlier; });
  });
  // A mask that an op gives in the array's own dtype need not have been widened from bf16.
  const auto is_bf16 = [](const Match& match) { return match.origin.request.dtype == DType::bf16; };
  if (!std::ranges::all_of(best, is_bf16)) std::erase_if(best, is_bf16);
  return best;
}

std::string reach_text(const Profile& profile, uint64_t last_offset) {
  const Placing placing = placing_of(profile);
  if (placing == Placing::first_call_only) return "as the first call after seeding";
  if (placing == Placing::by_words) return cat("after up to ", last_offset, " words");
  const bool skips = profile.needs_geometry && profile.offset_multiple % 4 != 0;
  return cat("at offsets up to ", last_offset,
             skips && last_offset > kLastOddOffset
                 ? cat(" (multiples of 4 past ", kLastOddOffset, ')')
                 : "",
             profile.needs_geometry ? ", on any GPU" : "");
}

std::vector<std::string> account_of(const std::vector<Lead>& leads, uint64_t last_offset,
                                    bool may_scale) {
  std::vector<std::string> lines;
  for (const Profile& profile : profiles()) {
    std::vector<std::string> calls;
    for (const Lead& lead : leads) {
      if (lead.origin.profile != &profile) continue;
      const Request& request = lead.origin.request;
      const std::string call = cat(request.op, ' ', request.dtype,
                                   request.params.empty() ? "" : " ", params_text(request.params));
      if (std::ranges::count(calls, call) == 0) calls.push_back(call);
    }
    if (calls.empty()) continue;
    lines.push_back(cat(profile.name, ": ", join(calls), "; ", reach_text(profile, last_offset)));
  }
  const auto is_continuous = [](const Lead& lead) { return term_size(lead.origin).has_value(); };
  if (may_scale && std::ranges::any_of(leads, is_continuous)) {
    lines.emplace_back("uniforms and normals with any scale and shift");
  }
  if (may_scale && !std::ranges::all_of(leads, is_continuous)) {
    lines.emplace_back("discrete ops only with the parameters above; name others if you know them");
  }
  if (leads.empty()) lines.emplace_back("nothing: no op of any profile gives values of this kind");
  if (!std::ranges::all_of(leads, &Lead::is_complete)) {
    lines.emplace_back("but the values are too few or too alike to be recognised that far");
  }
  return lines;
}

}  // namespace

Findings find_origins(const Array& data, const SearchOptions& options) {
  Findings findings = find_permutation(data, options);
  if (findings.explains_all()) return findings;
  std::vector<Lead> leads = leads_for(data, options);
  // Most tensors come early in their stream, and a match of all values needs no rival.
  const bool may_scale = options.params.empty();
  for (const uint64_t stop : {uint64_t{1} << 12, uint64_t{1} << 16, options.last_offset}) {
    const uint64_t last_offset = std::min(stop, options.last_offset);
    for (const bool likely : {true, false}) {
      follow_all(leads, likely, last_offset, may_scale);
      findings.matches = best_of(leads);
      if (findings.explains_all()) return {findings.count, findings.matches};
    }
    if (last_offset == options.last_offset) break;
  }
  const std::vector<std::string> lines = account_of(leads, options.last_offset, may_scale);
  findings.searched.insert(findings.searched.end(), lines.begin(), lines.end());
  return findings;
}

}  // namespace rngcheck::explain
