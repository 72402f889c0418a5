#include "impl/base/names.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

std::string squeezed(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters,
                [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return letters;
}

/// Only words that mean one thing everywhere are here: `scale` is a rate's inverse in NumPy.
const std::map<std::string, std::string>& aliases() {
  static const std::map<std::string, std::string> all = [] {
    const std::map<std::string, std::vector<std::string>> by_name = {
        // Dtypes. The bare words are as in CUDA C++ and PyTorch.
        {"f16", {"float16", "fp16", "half"}},
        {"bf16", {"bfloat16"}},
        {"f32", {"float32", "fp32", "float", "single"}},
        {"f64", {"float64", "fp64", "double"}},
        {"i8", {"int8"}},
        {"i16", {"int16", "short"}},
        {"i32", {"int32", "int"}},
        {"i64", {"int64", "long"}},
        {"u8", {"uint8", "bool"}},
        {"u16", {"uint16"}},
        {"u32", {"uint32"}},
        {"u64", {"uint64"}},
        // Ops and laws.
        {"uniform", {"rand"}},
        {"normal", {"randn", "gaussian", "standardnormal"}},
        {"exponential", {"exp", "standardexponential"}},
        {"truncated-normal", {"truncnormal", "truncnorm"}},
        {"randint", {"integers"}},
        {"permutation", {"randperm"}},
        {"stochastic-round", {"stochasticrounding"}},
        // Their parameters.
        {"mean", {"mu", "loc"}},
        {"std", {"sigma", "stddev"}},
        {"low", {"min", "minval"}},
        {"high", {"max", "maxval"}},
        {"rate", {"lambda", "lambd"}},
        {"p", {"prob"}},
        // Back ends and profiles.
        {"cuda", {"gpu"}},
        {"reference", {"ref"}},
        {"torch-cpu", {"pytorchcpu"}},
        {"torch-cuda", {"pytorchcuda", "pytorchgpu", "torchgpu"}},
        {"paddle-cuda", {"paddlegpu"}},
        {"mxnet-cuda", {"mxnetgpu"}}};
    std::map<std::string, std::string> by_alias;
    for (const auto& [name, others] : by_name) {
      for (const std::string& other : others) by_alias.emplace(other, name);
    }
    return by_alias;
  }();
  return all;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  // Not std::tolower, which follows the program's locale.
  for (char& letter : lower) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return lower;
}

std::string own_name(std::string_view name) {
  const auto alias = aliases().find(squeezed(name));
  return alias != aliases().end() ? alias->second : lower_case(name);
}

bool means(std::string_view typed, std::string_view name) {
  return squeezed(typed) == squeezed(name) || own_name(typed) == name;
}

size_t index_of_name(std::string_view kind, std::string_view typed,
                     const std::vector<std::string>& known) {
  auto found = std::ranges::find(known, typed);
  if (found == known.end())
    found =
        std::ranges::find_if(known, [&](const std::string& name) { return means(typed, name); });
  if (found == known.end()) refuse_unknown(kind, typed, known);
  return found - known.begin();
}

}  // namespace rngcheck::detail
