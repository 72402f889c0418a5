#include "contracts/model/trial.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "impl/base/names.hpp"
#include "rngcheck/tensor.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

constexpr std::string_view kParamPrefix = "param.";

const std::vector<std::string>& input_names() {
  static const std::vector<std::string> names = {"ones", "plain", "edges"};
  return names;
}

std::vector<int64_t> parse_sizes(std::string_view text, char separator, std::string_view what,
                                 size_t expected = 0) {
  std::vector<int64_t> sizes;
  for (const std::string& item : split(text, separator)) {
    sizes.push_back(parse_integer(item, what, 0, INT64_MAX / 8));
  }
  if (expected != 0 && sizes.size() != expected) {
    refuse(what, " needs ", expected, " numbers joined by '", separator, "', not '", text, "'");
  }
  return sizes;
}

GpuGeometry parse_geometry(std::string_view text) {
  const auto counts = parse_sizes(text, 'x', "gpu", 2);
  const auto narrow = [](int64_t count) {
    return static_cast<int>(std::min<int64_t>(count, 1 << 30));
  };
  return {narrow(counts[0]), narrow(counts[1])};
}

Inputs parse_inputs(const std::string& text) {
  const auto found = std::ranges::find(input_names(), text);
  if (found == input_names().end()) refuse_unknown("inputs", text, input_names());
  return static_cast<Inputs>(found - input_names().begin());
}

void set_field(Trial& trial, const std::string& key, const std::string& value) {
  const auto small = [&](int least, int most) {
    return static_cast<int>(parse_integer(value, key, least, most));
  };
  if (key == "shape") {
    trial.shape = parse_sizes(value, 'x', key);
  } else if (key == "seed") {
    trial.seed = parse_unsigned(value, key);
  } else if (key == "subsequence") {
    trial.subsequence = parse_unsigned(value, key);
  } else if (key == "offset") {
    trial.offset = parse_unsigned(value, key);
  } else if (key == "gpu") {
    trial.setting.geometry = parse_geometry(value);
  } else if (key.starts_with(kParamPrefix)) {
    const std::string name = key.substr(kParamPrefix.size());
    trial.setting.params[name] = parse_param(value, name);
  } else if (key == "inputs") {
    trial.inputs = parse_inputs(value);
  } else if (key == "earlier") {
    trial.earlier = parse_sizes(value, ',', key);
  } else if (key == "part") {
    const auto bounds = parse_sizes(value, '+', key, 2);
    trial.part = Part{bounds[0], bounds[1]};
  } else if (key == "lead") {
    trial.placement.lead = small(0, 255);
  } else if (key == "step") {
    trial.placement.step = small(-64, 64);
  } else if (key == "pad") {
    trial.placement.pad = small(0, 64);
  } else if (key == "transposed") {
    trial.placement.transposed = small(0, 1) != 0;
  } else if (key == "in_place") {
    trial.placement.in_place = small(0, 1) != 0;
  } else if (key == "workers") {
    trial.workers = small(0, 1 << 20);
  } else if (key == "test") {
    trial.experiment = parse_experiment(value);
  } else if (key == "output") {
    trial.output = small(0, 1 << 20);
  } else {
    refuse("unknown field '", key, "'");
  }
}

}  // namespace

bool Setting::operator==(const Setting& other) const {
  const auto same = [](const auto& one, const auto& two) {
    return one.first == two.first && param_text(one.second) == param_text(two.second);
  };
  return geometry == other.geometry && std::ranges::equal(params, other.params, same);
}

Setting parse_setting(const std::map<std::string, std::string>& params, std::string_view gpu) {
  Setting setting;
  for (const auto& [typed, text] : params) {
    const std::string name = detail::own_name(typed);
    if (!setting.params.emplace(name, parse_param(text, name)).second)
      refuse("parameter ", name, " is given twice; keep one");
  }
  if (gpu.empty()) return setting;
  const std::string lower = detail::lower_case(gpu);
  const bool is_counts =
      lower.find('x') != lower.npos && lower.find_first_not_of("-0123456789x") == lower.npos;
  validate(setting.geometry.emplace(is_counts ? parse_geometry(lower) : named_geometry(gpu)));
  return setting;
}

int64_t Trial::size() const { return element_count(shape); }

std::string to_text(const Trial& trial) {
  std::string text = cat("shape=", join(trial.shape, "x"), " seed=", trial.seed);
  const auto add = [&](bool present, std::string_view key, const auto& value) {
    if (present) text += cat(' ', key, '=', value);
  };
  add(trial.subsequence != 0, "subsequence", trial.subsequence);
  add(trial.offset != 0, "offset", trial.offset);
  if (const auto& gpu = trial.setting.geometry) {
    text += cat(" gpu=", gpu->sm_count, 'x', gpu->threads_per_sm);
  }
  for (const auto& [name, value] : trial.setting.params) {
    text += cat(' ', kParamPrefix, name, '=', param_text(value));
  }
  add(trial.inputs != Inputs::ones, "inputs", input_names()[static_cast<size_t>(trial.inputs)]);
  add(!trial.earlier.empty(), "earlier", join(trial.earlier, ","));
  if (trial.part) text += cat(" part=", trial.part->first, '+', trial.part->count);
  const Placement& placement = trial.placement;
  add(placement.lead != 0, "lead", placement.lead);
  add(placement.step != 1, "step", placement.step);
  add(placement.pad != 0, "pad", placement.pad);
  add(placement.transposed, "transposed", 1);
  add(placement.in_place, "in_place", 1);
  add(trial.workers != 0, "workers", trial.workers);
  add(trial.experiment != Experiment{}, "test", trial.experiment);
  add(trial.output != 0, "output", trial.output);
  return text;
}

Trial parse_trial(const std::vector<std::string>& fields) {
  Trial trial;
  std::set<std::string> seen;
  for (const std::string& field : fields) {
    const auto [key, value] = split_field(field);
    if (!seen.insert(key).second) refuse("field '", key, "' is given twice");
    set_field(trial, key, value);
  }
  if (trial.shape.empty() || std::ssize(trial.shape) > kMaxRank) {
    refuse("a shape of 1 to ", kMaxRank, " extents is needed, such as shape=3x5");
  }
  const int64_t size = trial.size();
  if (trial.placement.step == 0) refuse("step must not be 0");
  if (trial.part && trial.part->first + trial.part->count > size) {
    refuse("the part ends past the call's ", size, " elements");
  }
  return trial;
}

std::pair<std::string, std::string> split_field(std::string_view field) {
  const size_t equals = field.find('=');
  if (equals == std::string_view::npos || equals == 0) {
    refuse("expected NAME=VALUE, not '", field, "'");
  }
  return {std::string(field.substr(0, equals)), std::string(field.substr(equals + 1))};
}

}  // namespace rngcheck::contracts
