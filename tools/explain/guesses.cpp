#include "tools/explain/guesses.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "impl/profiles/standard_ops.hpp"
#include "impl/profiles/torch/versions.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/by_law.hpp"
#include "tools/explain/decimals.hpp"

namespace rngcheck::explain {
namespace {

/// What the guesses need to know of the values.
struct Survey {
  double count = 0;
  double zeros = 0;
  double least = INFINITY;
  double most = -INFINITY;
  /// Whether all values but zeros are the same.
  bool is_mask = true;
};

Survey survey_of(const Array& data) {
  Survey survey{.count = static_cast<double>(data.size())};
  double kept = 0;
  for (int64_t i = 0, count = data.size(); i < count; ++i) {
    const double value = data.value(i);
    if (kept == 0) kept = value;
    survey.zeros += value == 0 ? 1 : 0;
    survey.is_mask = survey.is_mask && (value == 0 || value == kept);
    survey.least = std::min(survey.least, value);
    survey.most = std::max(survey.most, value);
  }
  return survey;
}

std::vector<Params> bernoulli_guesses(const Survey& survey) {
  const double share = 1 - survey.zeros / survey.count;
  const double margin = 4 * std::sqrt(share * (1 - share) / survey.count);
  std::set<double> guesses;
  // The nearest tenths and twentieths, for a sample too small to choose between them.
  for (int twentieths = 1; twentieths < 20; ++twentieths) {
    const double p = twentieths / 20.0;
    if (std::abs(p - share) <= std::min(margin, 0.15) || (p == 0.5 && survey.count < 256)) {
      guesses.insert(p);
    }
  }
  for (const double p : decimals_near(share, margin, std::min(share, 1 - share))) {
    if (guesses.size() < 2 && p > 0 && p < 1) guesses.insert(p);
  }
  std::vector<Params> settings;
  settings.reserve(guesses.size());
  for (const double p : guesses) settings.push_back({{"p", p}});
  return settings;
}

/// What is kept of an input of ones is 1 / (1 - p).
std::vector<Params> dropout_guesses(const Survey& survey, DType dtype) {
  const double p = 1 - 1 / survey.most;
  const double margin = 2 * spacing_at(dtype, survey.most) / survey.most / survey.most;
  std::vector<Params> settings;
  for (const double near : decimals_near(p, margin, 1)) {
    if (settings.size() < 2 && near > 0 && near < 1) settings.push_back({{"p", near}});
  }
  return settings;
}

/// The values' own range, and the round ranges just around it.
std::vector<Params> randint_guesses(const Survey& survey) {
  constexpr double kLargest = 0x1p59;
  std::vector<Params> settings = {{}};
  if (survey.least < -kLargest || survey.most > kLargest) return settings;
  const auto round_ones = [](double least) {
    if (least <= 0) return std::set{least};
    return std::set{least, std::exp2(std::ceil(std::log2(least))),
                    std::pow(10, std::ceil(std::log10(least)))};
  };
  // No wider than would leave a gap at either end only once in thousands of samples.
  const double gap = 1 + 10 * (survey.most - survey.least) / std::max(survey.count - 10, 1.0);
  std::set<double> lows = {std::min(survey.least, 0.0), survey.least};
  for (const double size : round_ones(-survey.least)) lows.insert(-size);
  for (const double low : lows) {
    for (const double high : round_ones(survey.most + 1)) {
      if (survey.least - low > gap || high - survey.most > gap) continue;
      settings.push_back(
          {{"low", static_cast<int64_t>(low)}, {"high", static_cast<int64_t>(high)}});
    }
  }
  return settings;
}

std::vector<Params> settings_for(const OpInfo& op, const Survey& survey, const Params& given) {
  if (!given.empty()) {
    const auto is_taken = [&](const auto& param) { return op.defaults.contains(param.first); };
    return std::ranges::all_of(given, is_taken) ? std::vector{given} : std::vector<Params>{};
  }
  const bool is_mask = survey.is_mask && survey.least == 0 && std::isfinite(survey.most);
  using Settings = std::vector<Params>;
  return by_law<Settings>(
      op.law(op.defaults),
      [&](Bernoulli) {
        return is_mask && survey.most == 1 ? bernoulli_guesses(survey) : Settings{};
      },
      [&](Dropout) {
        return is_mask && survey.most > 1 ? dropout_guesses(survey, op.dtype) : Settings{};
      },
      [&](Randint) { return randint_guesses(survey); },
      // The others are looked for with their defaults, and scaled afterwards.
      [&](auto) { return Settings(is_mask && survey.count > 1 ? 0 : 1); });
}

/// The reason why the profile refuses the call's parameters, if it does.
std::optional<std::string> refusal_of(const Origin& origin) {
  try {
    head_of(origin, 1);
    return std::nullopt;
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

}  // namespace

const detail::OpDefinition* likeliest_op(const Array& data) {
  const int64_t count = std::min<int64_t>(data.size(), 4096);
  if (count < 64) return nullptr;
  const auto moment = [&](int power, double about) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += std::pow(data.value(i) - about, power);
    return sum / static_cast<double>(count);
  };
  const double mean = moment(1, 0);
  const double variance = moment(2, mean);
  if (moment(3, mean) > std::pow(variance, 1.5)) return &detail::exponential_op();
  // It is 1.8 for a uniform, 2.37 for a normal cut at two deviations and 3 for a whole one.
  const double kurtosis = moment(4, mean) / (variance * variance);
  if (kurtosis < 2.1) return &detail::uniform_op();
  return kurtosis < 2.6 ? &detail::truncated_normal_op() : &detail::normal_op();
}

bool is_searchable(const OpInfo& op) { return detail::definition_of(op).as_portable != nullptr; }

std::vector<Origin> guess_origins(const Array& data, uint64_t seed, const Params& given) {
  const Survey survey = survey_of(data);
  std::vector<Origin> origins;
  std::optional<std::string> refusal;
  for (const Profile& profile : profiles()) {
    for (const OpInfo& op : profile.ops) {
      if (op.dtype != data.dtype() || !is_searchable(op) || detail::is_inherited(profile, op))
        continue;
      for (const Params& setting : settings_for(op, survey, given)) {
        Origin origin{&profile, {op.name, op.dtype, data.size()}, seed};
        if (profile.needs_geometry) origin.geometry = kLargestGeometry;
        // JAX heeds the high half of a seed only with x64, and can be given such a seed only then.
        if (op.defaults.contains("x64") && seed > UINT32_MAX) origin.set("x64", int64_t{1});
        for (const auto& [name, value] : setting) origin.set(name, value);
        refusal = refusal_of(origin);
        if (!refusal) origins.push_back(origin);
      }
    }
  }
  if (origins.empty() && refusal && !given.empty()) refuse(*refusal);
  return origins;
}

}  // namespace rngcheck::explain
