#include "contracts/laws/registry.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/laws/categorical.hpp"
#include "impl/base/names.hpp"

// One line a law, each defined by the file of its name here.
// clang-format off
#define RNGCHECK_LAWS(entry) \
  entry(uniform) \
  entry(normal) \
  entry(exponential) \
  entry(truncated_normal) \
  entry(bernoulli) \
  entry(dropout) \
  entry(randint) \
  entry(bits)
// clang-format on

namespace rngcheck::contracts {

#define RNGCHECK_DECLARE(name) LawForm name##_law();
RNGCHECK_LAWS(RNGCHECK_DECLARE)

namespace {

const LawForm& find_form(std::string_view name) {
  std::vector<std::string> names;
  for (const LawForm& form : all_laws()) {
    if (name == names.emplace_back(form.name)) return form;
  }
  return all_laws()[detail::index_of_name("expectation", name, names)];
}

}  // namespace

const std::vector<LawForm>& all_laws() {
#define RNGCHECK_MAKE(name) name##_law(),
  static const std::vector<LawForm> all = {RNGCHECK_LAWS(RNGCHECK_MAKE)};
  return all;
}

std::string usage_of(const LawForm& form) {
  std::string values;
  for (const std::string& param : form.params) values += cat(':', boost::to_upper_copy(param));
  return cat(form.name, form.defaults.empty() ? values : cat('[', values, ']'));
}

Expected parse_law(std::string_view text) {
  std::vector<std::string> values = split(text, ':');
  const LawForm& form = find_form(values.front());
  values.erase(values.begin());
  if (values.empty()) values = form.defaults;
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

DeclaredLaw declare_law(std::string_view text, DType dtype) {
  if (text.empty() || detail::means(text, kCategorical)) return {.is_categorical = !text.empty()};
  const Expected law = parse_law(text);
  law->validate(dtype);
  return {law};
}

}  // namespace rngcheck::contracts
