#include "contracts/golden/case.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/support/files.hpp"
#include "contracts/support/sha256.hpp"

namespace rngcheck::contracts {
namespace {

constexpr size_t kHashDigits = 64;
constexpr int64_t kMostElements = int64_t{1} << 33;

void require_within_limit(const Trial& trial) {
  std::vector<int64_t> sizes = trial.earlier;
  sizes.push_back(trial.part ? trial.part->count : trial.size());
  if (const int64_t most = std::ranges::max(sizes); most > kMostElements)
    refuse("the case makes ", most,
           " elements, and the limit is 2^33; part= pins some of a longer call");
}

std::string parse_hex(std::string text, std::initializer_list<size_t> lengths,
                      std::string_view what) {
  for (char& digit : text)
    digit = static_cast<char>(std::tolower(static_cast<unsigned char>(digit)));
  if (std::ranges::count(lengths, text.size()) == 0 ||
      text.find_first_not_of("0123456789abcdef") != std::string::npos) {
    refuse(what, " must be ", join(lengths, " or "), " hex digits, not '", text, "'");
  }
  return text;
}

std::map<int64_t, std::string> parse_samples(std::string_view text) {
  std::map<int64_t, std::string> samples;
  for (const std::string& sample : split(text, ',')) {
    const std::vector<std::string> halves = split(sample, ':');
    if (halves.size() != 2) refuse("a sample must be INDEX:BITS, not '", sample, "'");
    const int64_t index = parse_integer(halves[0], "a sample's index", 0);
    const std::string bits = parse_hex(halves[1], {2, 4, 8, 16}, "a sample");
    if (samples.try_emplace(index, bits).first->second != bits) {
      refuse("element ", index, " is sampled twice, with different bits");
    }
  }
  return samples;
}

void set_result(GoldenCase& pinned, const std::string& key, const std::string& value) {
  const size_t dot = key.find('.');
  const std::string name = key.substr(0, dot);
  if (name == "sha256" || name == "at") {
    const size_t output = dot == std::string::npos
                              ? 0
                              : parse_integer(key.substr(dot + 1), "an output's number", 1, 999);
    pinned.outputs.resize(std::max(pinned.outputs.size(), output + 1));
    if (name == "at") {
      pinned.outputs[output].samples = parse_samples(value);
    } else {
      pinned.outputs[output].sha256 = parse_hex(value, {kHashDigits}, key);
    }
  } else if (key == "from" && !value.empty()) {
    pinned.recorded_from = value;
  } else if (key == "offset_after") {
    pinned.offset_after = parse_unsigned(value, key);
  } else if (key == "within") {
    pinned.within = parse_real(value, key);
    if (pinned.within < 0 || std::isinf(pinned.within))
      refuse("within must be finite and 0 or more");
  } else {
    refuse("unknown result '", key, "=", value, "'");
  }
}

}  // namespace

std::string GoldenCase::key() const { return cat(escape_word(subject), ' ', trial); }

GoldenCase make_case(const std::string& subject, const Trial& trial, const Outcome& outcome) {
  GoldenCase pinned{.subject = subject, .trial = trial, .offset_after = outcome.offset_after};
  const int64_t first = trial.part ? trial.part->first : 0;
  for (const Array& output : outcome.outputs) {
    Digest& digest = pinned.outputs.emplace_back(Digest{sha256(output.bytes)});
    const int64_t size = output.size();
    for (const int64_t index : {int64_t{0}, int64_t{1}, size / 3, size / 3 * 2 + 1, size - 1}) {
      if (index < 0 || index >= size) continue;
      digest.samples[first + index] = to_hex(output.bits(index), size_of(output.dtype()));
    }
  }
  return pinned;
}

std::string to_text(const GoldenCase& pinned) {
  std::string text = cat(pinned.key(), " ->");
  if (!pinned.recorded_from.empty()) text += cat(" from=", pinned.recorded_from);
  if (pinned.offset_after) text += cat(" offset_after=", *pinned.offset_after);
  for (size_t i = 0; i < pinned.outputs.size(); ++i) {
    const Digest& digest = pinned.outputs[i];
    const std::string suffix = i == 0 ? "" : cat('.', i);
    if (!digest.sha256.empty()) text += cat(" sha256", suffix, '=', digest.sha256);
    std::vector<std::string> samples;
    samples.reserve(digest.samples.size());
    for (const auto& [index, bits] : digest.samples) samples.push_back(cat(index, ':', bits));
    if (!samples.empty()) text += cat(" at", suffix, '=', join(samples, ","));
  }
  if (pinned.within > 0) text += cat(" within=", pinned.within);
  return text;
}

GoldenCase parse_case(const std::vector<std::string>& words) {
  const auto arrow = std::ranges::find(words, "->");
  if (arrow == words.end() || arrow == words.begin()) refuse("expected SUBJECT INPUTS -> RESULTS");
  GoldenCase pinned{unescape_word(words.front()), parse_trial({words.begin() + 1, arrow})};
  require_within_limit(pinned.trial);
  std::set<std::string> seen;
  for (auto word = arrow + 1; word != words.end(); ++word) {
    const auto [key, value] = split_field(*word);
    if (!seen.insert(key).second) refuse("result '", key, "' is given twice");
    set_result(pinned, key, value);
  }
  // A case that pins nothing would always pass.
  const auto is_lacking = [&](const Digest& digest) {
    return digest.sha256.empty() && (digest.samples.empty() || pinned.recorded_from.empty());
  };
  if (pinned.outputs.empty() || std::ranges::any_of(pinned.outputs, is_lacking))
    refuse("the case lacks a sha256");
  if (pinned.within > 0 &&
      (pinned.recorded_from.empty() || pinned.outputs.front().samples.empty())) {
    refuse("within is only for the samples of a case from upstream");
  }
  return pinned;
}

}  // namespace rngcheck::contracts
