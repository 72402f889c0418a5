#include "tools/python/bindings/operators.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/model/array.hpp"
#include "contracts/subjects/like.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/multiplex.hpp"
#include "rngcheck/sequence_erase.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/fields.hpp"
#include "tools/python/bindings/spelling.hpp"

namespace rngcheck::python {
namespace {

/// Runs `work` without the GIL, and returns when the device has done it.
void run_on(Device device, const auto& work) {
  const nb::gil_scoped_release unlocked;
  wait_for(device);
  work();
  wait_for(device);
}

std::vector<Borrowed> borrow_all(const nb::list& arrays, std::string_view name) {
  std::vector<Borrowed> borrowed;
  for (const nb::handle array : arrays)
    borrowed.emplace_back(array, cat(name, '[', borrowed.size(), ']'));
  return borrowed;
}

std::vector<Tensor> tensors_of(const auto& arrays) {
  std::vector<Tensor> tensors;
  tensors.reserve(arrays.size());
  for (const auto& array : arrays) tensors.push_back(array.tensor);
  return tensors;
}

Owned alike(const Tensor& model) { return {model.dtype, model.extents(), model.device}; }

/// Dropout works in place on ones.
void fill_with_ones(const Tensor& tensor) {
  contracts::Array ones({"input", tensor.dtype, {tensor.size()}});
  const uint64_t one = bits_of(tensor.dtype, 1);
  for (int64_t i = 0, size = ones.size(); i < size; ++i) ones.set_bits(i, one);
  copy_elements(tensor, ones.tensor(), nullptr);
  wait_for(tensor.device);
}

nb::tuple generate(nb::handle call) {
  const Profile& profile = find_profile(field<std::string>(call, "profile"));
  contracts::Setting setting =
      contracts::parse_setting(field<Texts>(call, "params"), field<std::string>(call, "gpu"));
  const auto shape = field<contracts::Shape>(call, "shape");
  if (shape.size() > kMaxRank)
    refuse("the shape has ", shape.size(), " axes; the most is ", kMaxRank);
  const Request request{field<std::string>(call, "op"),
                        parse_dtype(field<std::string>(call, "dtype")), element_count(shape),
                        setting.params};
  const bool takes_input = profile.op(request.op, request.dtype).takes_input();
  const auto ordinal = field<std::optional<int>>(call, "ordinal");
  if (ordinal) cuda::require_device(*ordinal);
  if (ordinal && profile.needs_geometry && !setting.geometry)
    setting.geometry = cuda::geometry(*ordinal);
  contracts::require_geometry(profile, setting, python_spelling());
  const auto generator = profile.make_generator({setting.geometry});
  generator->seed(field<uint64_t>(call, "seed"), field<uint64_t>(call, "subsequence"));
  const auto offset = field<uint64_t>(call, "offset");

  const Owned out(request.dtype, shape, ordinal ? Device::cuda(*ordinal) : Device::cpu());
  run_on(out.tensor.device, [&] {
    if (offset != 0) generator->seek(offset);
    Operands operands{.out = out.tensor};
    if (takes_input) fill_with_ones(operands.input.emplace(out.tensor));
    generator->draw(request, operands);
  });
  return nb::make_tuple(to_python(out), profile.offset_multiple != 0
                                            ? std::optional(generator->offset())
                                            : std::nullopt);
}

nb::object run_multiplex(const nb::list& inputs, nb::handle ids) {
  const std::vector<Borrowed> candidates = borrow_all(inputs, "inputs");
  if (candidates.empty()) refuse("inputs is empty; give at least one array");
  const Borrowed chosen(ids, "ids");
  const Owned out = alike(candidates.front().tensor);
  run_on(out.tensor.device, [&] { multiplex(tensors_of(candidates), chosen.tensor, out.tensor); });
  return to_python(out);
}

nb::list run_multiplex_grad(nb::handle grad, nb::handle ids, int64_t count) {
  constexpr int64_t kMostCandidates = 1 << 20;
  if (count < 1 || count > kMostCandidates)
    refuse("count must be from 1 to ", kMostCandidates, ", not ", count);
  const Borrowed upstream(grad, "grad");
  const Borrowed chosen(ids, "ids");
  std::vector<Owned> grads;
  std::generate_n(std::back_inserter(grads), count, [&] { return alike(upstream.tensor); });
  run_on(upstream.tensor.device,
         [&] { multiplex_grad(upstream.tensor, chosen.tensor, tensors_of(grads)); });
  nb::list results;
  for (const Owned& each : grads) results.append(to_python(each));
  return results;
}

/// The offsets come as host arrays, and go to the device of the values.
nb::tuple run_sequence_erase(nb::handle values, const nb::list& lod, nb::handle tokens) {
  const Borrowed input(values, "values");
  const Device device = input.tensor.device;
  std::vector<Borrowed> lists = borrow_all(lod, "lod");
  if (lists.empty()) refuse("lod is empty; give at least one level of offsets");
  lists.emplace_back(tokens, "tokens");
  std::vector<Owned> placed;
  placed.reserve(lists.size());
  for (const Borrowed& list : lists)
    placed.emplace_back(list.tensor.dtype, list.tensor.extents(), device);
  const Owned out = alike(input.tensor);
  const Owned offsets = alike(placed[placed.size() - 2].tensor);

  Tensor survivors = out.tensor;
  run_on(device, [&] {
    for (size_t i = 0; i < lists.size(); ++i)
      copy_elements(placed[i].tensor, lists[i].tensor, nullptr);
    const std::vector<Tensor> levels = tensors_of(std::span(placed).first(placed.size() - 1));
    survivors.shape[0] =
        sequence_erase({input.tensor, levels, placed.back().tensor, out.tensor, offsets.tensor});
  });
  return nb::make_tuple(to_python(survivors, out.memory), to_python(offsets));
}

}  // namespace

void bind_operators(nb::module_& module) {
  module.def("generate", generate);
  module.def("multiplex", run_multiplex, nb::arg("inputs"), nb::arg("ids").none());
  module.def("multiplex_grad", run_multiplex_grad, nb::arg("grad").none(), nb::arg("ids").none(),
             nb::arg("count"));
  module.def("sequence_erase", run_sequence_erase, nb::arg("values").none(), nb::arg("lod"),
             nb::arg("tokens").none());
}

}  // namespace rngcheck::python
