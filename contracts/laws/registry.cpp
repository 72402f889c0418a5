#include "contracts/laws/registry.hpp"

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/laws/arrangement.hpp"
#include "contracts/laws/categorical.hpp"
#include "contracts/laws/rounding.hpp"
#include "impl/base/names.hpp"

// One line a law, each defined by the file of its name here, or by arrangement.cpp.
// clang-format off
#define RNGCHECK_LAWS(entry) \
  entry(uniform) \
  entry(normal) \
  entry(exponential) \
  entry(truncated_normal) \
  entry(bernoulli) \
  entry(dropout) \
  entry(randint) \
  entry(bits) \
  entry(poisson) \
  entry(binomial) \
  entry(geometric) \
  entry(gamma) \
  entry(beta) \
  entry(lognormal) \
  entry(gumbel) \
  entry(permutation) \
  entry(sample)
// clang-format on

namespace rngcheck::contracts {

#define RNGCHECK_DECLARE(name) LawForm name##_law();
RNGCHECK_LAWS(RNGCHECK_DECLARE)

namespace {

constexpr auto kBySubject = std::to_array<std::pair<std::string_view, DeclaredLaw::Source>>(
    {{kCategorical, DeclaredLaw::Source::weights},
     {kWithoutReplacement, DeclaredLaw::Source::weights_by_row},
     {kRounding, DeclaredLaw::Source::input}});

const LawForm& find_form(std::string_view name) {
  std::vector<std::string> names;
  for (const LawForm& form : all_laws()) {
    if (name == names.emplace_back(form.name)) return form;
  }
  for (const auto& entry : kBySubject) names.emplace_back(entry.first);
  const size_t index = detail::index_of_name("expectation", name, names);
  if (index >= all_laws().size()) refuse("the expectation '", names[index], "' takes no values");
  return all_laws()[index];
}

}  // namespace

const std::vector<LawForm>& all_laws() {
#define RNGCHECK_MAKE(name) name##_law(),
  static const std::vector<LawForm> all = {RNGCHECK_LAWS(RNGCHECK_MAKE)};
  return all;
}

std::string usage_of(const LawForm& form) {
  std::string usage = form.name;
  for (size_t i = 0; i < form.params.size(); ++i) {
    const bool opens = i + form.defaults.size() == form.params.size();
    usage += cat(opens ? "[:" : ":", boost::to_upper_copy(form.params[i]));
  }
  return form.defaults.empty() ? usage : cat(usage, ']');
}

Expected parse_law(std::string_view text) {
  std::vector<std::string> values = split(text, ':');
  const LawForm& form = find_form(values.front());
  values.erase(values.begin());
  if (values.size() + form.defaults.size() == form.params.size())
    values.insert(values.end(), form.defaults.begin(), form.defaults.end());
  if (values.size() != form.params.size()) {
    refuse("the expectation '", text, "' must have the form ", form.name,
           form.params.empty() ? "" : ":", join(form.params, ":"));
  }
  Params params;
  for (size_t i = 0; i < values.size(); ++i)
    params[form.params[i]] = parse_param(values[i], form.params[i]);
  return form.make(form.name, std::move(params));
}

Expected make_law(std::string_view name, const Params& params) {
  const LawForm& form = find_form(name);
  Params own;
  for (const std::string& param : form.params) own[param] = params.at(param);
  return form.make(form.name, std::move(own));
}

DeclaredLaw declare_law(std::string_view text) {
  for (const auto& [name, source] : kBySubject) {
    if (detail::means(text, name)) return {.source = source};
  }
  return {text.empty() ? nullptr : parse_law(text)};
}

DeclaredLaw declare_law(std::string_view text, DType dtype) {
  const DeclaredLaw declared = declare_law(text);
  if (declared.law) declared.law->validate(dtype);
  return declared;
}

}  // namespace rngcheck::contracts
