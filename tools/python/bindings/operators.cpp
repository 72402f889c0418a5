#include "tools/python/bindings/operators.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/model/array.hpp"
#include "contracts/subjects/like.hpp"
#include "impl/api/operator_rules.hpp"
#include "impl/profiles/op_definition.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/multiplex.hpp"
#include "rngcheck/portable.hpp"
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
  const OpInfo& op = profile.op(request.op, request.dtype);
  detail::require_no_data(op);
  detail::validate_shape(op, shape);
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
    if (op.takes_input()) fill_with_ones(operands.input.emplace(out.tensor));
    generator->draw(request, operands);
  });
  return nb::make_tuple(to_python(out), profile.offset_multiple != 0
                                            ? std::optional(generator->offset())
                                            : std::nullopt);
}

Position position_of(nb::handle call) {
  return {field<uint64_t>(call, "seed"), field<uint64_t>(call, "subsequence"),
          field<uint64_t>(call, "offset")};
}

nb::tuple run_permutation(nb::handle call) {
  const portable::Shard shard{field<int64_t>(call, "n"), field<int64_t>(call, "start")};
  const auto stop = field<int64_t>(call, "stop");
  if (shard.n >= 0 && (shard.first < 0 || shard.first > stop || stop > shard.n))
    refuse("start and stop must be in order from 0 to ", shard.n, ", not ", shard.first, " and ",
           stop);
  const DType dtype = parse_dtype(field<std::string>(call, "dtype"));
  const contracts::Shape shape = {shard.n < 0 ? 0 : stop - shard.first};
  detail::validate_permutation(shape, dtype, shard);
  const Position start = position_of(call);
  const auto ordinal = field<std::optional<int>>(call, "ordinal");
  const Owned out(dtype, shape, ordinal ? Device::cuda(*ordinal) : Device::cpu());
  run_on(out.tensor.device, [&] { portable::permutation_shard(out.tensor, shard, start); });
  return nb::make_tuple(to_python(out), advanced(start, portable::kPermutationWords).offset);
}

nb::tuple run_stochastic_round(nb::handle x, nb::handle call) {
  const Borrowed input(x, "x");
  const Position start = position_of(call);
  const Owned out(parse_dtype(field<std::string>(call, "dtype")), input.tensor.extents(),
                  input.tensor.device);
  run_on(out.tensor.device, [&] { portable::stochastic_round(out.tensor, input.tensor, start); });
  return nb::make_tuple(to_python(out), advanced(start, out.tensor.size()).offset);
}

/// The seeds and the offsets go to the device of the weights.
nb::object run_categorical(nb::handle weights, nb::handle seeds, nb::handle offsets, bool logits) {
  const Borrowed given(weights, "weights");
  const Tensor& table = given.tensor;
  const std::array numbers = {Borrowed(seeds, "seeds"), Borrowed(offsets, "offsets")};
  std::vector<Owned> placed;
  placed.reserve(numbers.size());
  for (const Borrowed& each : numbers)
    placed.emplace_back(each.tensor.dtype, each.tensor.extents(), table.device);
  const Owned out(DType::i64, table.extents().first(std::max(table.rank - 1, 0)), table.device);
  run_on(table.device, [&] {
    for (size_t i = 0; i < numbers.size(); ++i) {
      wait_for(numbers.at(i).tensor.device);
      copy_elements(placed[i].tensor, numbers.at(i).tensor, nullptr);
    }
    portable::categorical({table, placed[0].tensor, placed[1].tensor, out.tensor, logits});
  });
  return to_python(out);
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
  module.def("permutation", run_permutation);
  module.def("stochastic_round", run_stochastic_round, nb::arg("x").none(), nb::arg("call"));
  module.def("categorical", run_categorical, nb::arg("weights").none(), nb::arg("seeds").none(),
             nb::arg("offsets").none(), nb::arg("logits"));
  module.def("multiplex", run_multiplex, nb::arg("inputs"), nb::arg("ids").none());
  module.def("multiplex_grad", run_multiplex_grad, nb::arg("grad").none(), nb::arg("ids").none(),
             nb::arg("count"));
  module.def("sequence_erase", run_sequence_erase, nb::arg("values").none(), nb::arg("lod"),
             nb::arg("tokens").none());
}

}  // namespace rngcheck::python
