#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace rngcheck {

/// A parameter: a number, or a word such as a mode. Integers stay exact past 2^53.
using Param = std::variant<int64_t, double, std::string>;
using Params = std::map<std::string, Param, std::less<>>;

/// An integer if the text is one, else a real, else a word. Refuses NaN.
Param parse_param(std::string_view text, std::string_view name);
std::string param_text(const Param& value);

// Each refuses a parameter that is missing or of another kind.
double real_param(const Params& params, std::string_view name);
int64_t integer_param(const Params& params, std::string_view name);
const std::string& word_param(const Params& params, std::string_view name);

}  // namespace rngcheck
