#include "tools/python/bindings/callable_info.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {

namespace nb = nanobind;
using namespace contracts;

Shapes read_shapes(nb::handle axes) {
  Shapes shapes{.axes = {}};
  for (const nb::handle axis : axes) {
    shapes.axes.push_back({field<Shape>(axis, "choices"), field<int64_t>(axis, "multiple"),
                           field<int64_t>(axis, "least"), field<int64_t>(axis, "most")});
  }
  return shapes;
}

SubjectInfo read_state_info(nb::handle declaration) {
  const Backend backend = field<bool>(declaration, "on_gpu") ? Backend::cuda : Backend::cpu;
  return {.name = field<std::string>(declaration, "name"),
          .backends = {backend},
          .sampled = backend,
          .is_random = field<bool>(declaration, "is_random"),
          .has_offset = field<bool>(declaration, "has_offset"),
          .state_is_ours = declaration.attr("bank").is_none(),
          .seeking = field<bool>(declaration, "seeks_fast") ? Seeking::jumps : Seeking::unknown,
          .can_save = field<bool>(declaration, "can_save"),
          .bound_to_gpu = backend == Backend::cuda,
          .gpu = field<int>(declaration, "gpu"),
          .seed_bits = field<int>(declaration, "seed_bits"),
          .thread_safe = false,
          .has_home_thread = true,
          .allocates_outputs = true,
          .why_no_stream = field<std::string>(declaration, "off_stream"),
          .twin_name = "reference=",
          .hides_inputs = field<bool>(declaration, "hides_inputs")};
}

SubjectInfo read_info(nb::handle declaration) {
  using AxesByOutput = std::map<int, std::vector<int>>;
  SubjectInfo info = read_state_info(declaration);
  info.shapes = read_shapes(declaration.attr("axes"));
  info.declared_shapes = read_shapes(declaration.attr("declared_axes"));
  info.pinned_shapes = read_shapes(declaration.attr("pinned_axes"));
  info.has_autograd = field<bool>(declaration, "has_autograd");
  info.why_no_graph = field<std::string>(declaration, "off_graph");
  info.mask_output = field<std::optional<int>>(declaration, "mask");

  const nb::object promises = declaration.attr("promises");
  info.offset_bits = field<std::optional<int>>(promises, "offset_bits").value_or(64);
  info.per_row = field<bool>(promises, "per_row");
  info.shares_state = field<bool>(promises, "threads");
  info.holds_inputs = !promises.attr("inputs").is_none();
  info.promises = {.alignment = field<bool>(promises, "any_alignment"),
                   .strides = field<bool>(promises, "any_strides"),
                   .split_multiple = field<int64_t>(promises, "splits_at")};
  if (field<bool>(promises, "same_on_every_gpu") && info.bound_to_gpu) {
    info.bound_to_gpu = false;
    info.same_on_every_gpu = field<bool>(declaration, "can_launch_as");
    if (!info.same_on_every_gpu)
      info.unchecked_promises.emplace_back("that it is the same on every GPU, which takes PyTorch");
  }

  const nb::object relations = declaration.attr("relations");
  auto related = field<AxesByOutput>(relations, "related");
  info.observed.clear();
  for (const auto& [output, shared] : field<AxesByOutput>(relations, "shared"))
    info.observed.push_back({output, shared, related[output]});
  info.equal_axes = field<AxesByOutput>(relations, "equal");
  for (const auto& [output, words] :
       field<std::map<int, std::vector<std::string>>>(relations, "non_finite")) {
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    info.non_finite[output] = {has("inf"), has("-inf"), has("nan")};
  }
  return info;
}

}  // namespace rngcheck::python
