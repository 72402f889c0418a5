#include "contracts/subjects/expectations.hpp"

#include <algorithm>
#include <cmath>

#include "contracts/subjects/profile_subject.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

struct Form {
  std::string name;
  std::vector<std::string> params;
  /// The text of parameters that may be left out, all together.
  std::vector<std::string> defaults;
};

const std::vector<Form>& forms() {
  static const std::vector<Form> all = {
      {"uniform", {"low", "high"}, {"0", "1"}},
      {"normal", {"mean", "std"}, {"0", "1"}},
      {"exponential", {"rate"}, {"1"}},
      {"truncated-normal", {"mean", "std", "low", "high"}, {"0", "1", "-2", "2"}},
      {"bernoulli", {"p"}},
      {"dropout", {"p"}},
      {"randint", {"low", "high"}},
      {"bits"}};
  return all;
}

std::pair<std::string, Params> parse_form(std::string_view text) {
  std::vector<std::string> values = split(text, ':');
  const std::string name = values.front();
  values.erase(values.begin());
  std::vector<std::string> names;
  for (const Form& form : forms()) {
    if (name != names.emplace_back(form.name)) continue;
    if (values.empty()) values = form.defaults;
    if (values.size() != form.params.size()) {
      refuse("the expectation '", text, "' must have the form ", name,
             form.params.empty() ? "" : ":", join(form.params, ":"));
    }
    Params params;
    for (size_t i = 0; i < values.size(); ++i)
      params[form.params[i]] = parse_param(values[i], form.params[i]);
    return {name, params};
  }
  refuse_unknown("expectation", name, names);
}

void validate(const std::string& name, const Params& params) {
  for (const auto& [key, held] : params) {
    const double value = real_param(params, key);
    const bool may_be_infinite = name == "truncated-normal" && (key == "low" || key == "high");
    if (std::isinf(value) && !may_be_infinite) refuse("the expected ", key, " must be finite");
    if (key == "p" && (value < 0 || value > 1))
      refuse("the expected p must be in [0, 1], not ", value);
    if ((key == "std" || key == "rate") && value <= 0)
      refuse("the expected ", key, " must be above 0, not ", value);
    if (key == "low" && value >= real_param(params, "high")) {
      refuse("the expected range from ", value, " to ", real_param(params, "high"),
             " is empty; low must be below high");
    }
  }
}

}  // namespace

Law parse_law(std::string_view text) {
  const auto [name, params] = parse_form(text);
  validate(name, params);
  return OpInfo{.name = name}.law(params);
}

Model find_model(std::string_view like, DType dtype, bool on_gpu, Setting setting,
                 std::string_view expect) {
  const std::vector<std::string> names = split(like, ':');
  if (names.size() != 2)
    refuse("--like takes PROFILE:OP, such as torch-cuda:uniform, not '", like, "'");
  const Profile& profile = find_profile(names[0]);
  // A mask is the same mask in any dtype.
  const bool as_bytes =
      names[1] == "bernoulli" && std::ranges::any_of(profile.ops, [&](const OpInfo& op) {
        return op.name == names[1] && op.dtype == DType::u8;
      });
  const OpInfo& op = profile.op(names[1], as_bytes ? DType::u8 : dtype);
  if (!expect.empty() && expect.starts_with(op.name))
    setting.params.merge(parse_form(expect).second);

  const bool has_gpu = cuda::device_count() > 0;
  if (profile.needs_geometry && !setting.geometry && has_gpu) setting.geometry = cuda::geometry(0);
  // A CUDA kernel cannot run here anyway, and that is the thing to report.
  if (has_gpu || !on_gpu) {
    profile.make_generator({setting.geometry})
        ->begin({op.name, op.dtype, 0, setting.params}, Backend::reference);
  }
  // Only the GPU gives the original's own bits where its functions are approximate.
  const Backend backend = on_gpu && op.tolerance ? Backend::cuda : Backend::reference;
  return {make_profile_subject(profile, op), backend, setting};
}

}  // namespace rngcheck::contracts
