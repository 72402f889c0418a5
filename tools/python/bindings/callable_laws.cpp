#include "tools/python/bindings/callable_laws.hpp"

#include <nanobind/ndarray.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/foreign.hpp"
#include "contracts/subjects/declarations.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

using namespace contracts;
using Source = DeclaredLaw::Source;

template <class Element>
std::vector<Element> elements_of(nb::handle array) {
  const auto dense = nb::cast<nb::ndarray<const Element, nb::c_contig, nb::device::cpu>>(array);
  return {dense.data(), dense.data() + dense.size()};
}

Cdf cdf_of(Shared law) {
  return [law = std::move(law)](const std::vector<double>& values) {
    return in_python([&] {
      return elements_of<double>(
          law->attr("shares")(nb::bytes(values.data(), values.size() * sizeof(double))));
    });
  };
}

}  // namespace

CallableLaws::CallableLaws(nb::handle declaration)
    : driver_(field<nb::object>(declaration, "driver")) {
  const nb::dict foreign_laws = driver_.attr("distributions");
  const auto dtypes = field<std::vector<std::string>>(declaration, "dtypes");
  for (const std::string& expect : field<std::vector<std::string>>(declaration, "expects")) {
    const bool is_foreign = foreign_laws.contains(declared.size());
    declared.push_back(is_foreign ? DeclaredLaw{.source = Source::foreign_law}
                                  : declare_law(expect, parse_dtype(dtypes.at(declared.size()))));
  }
}

Expected CallableLaws::of(const Subject& subject, const Trial& trial) const {
  const DeclaredLaw& law = declared.at(trial.output);
  if (law.source == Source::foreign_law) return foreign(trial);
  const Observed observed = subject.info.observation_of(trial.output);
  const Operand output = subject.signature(trial).outputs.at(trial.output);
  if (law.source == Source::input)
    return law_of_input(observed, output,
                        to_array(driver_.attr("first_input")(trial.shape), "input 0"));
  const nb::object both = driver_.attr("probabilities")(trial.shape, trial.output);
  const auto rows =
      nb::cast<nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>>(both[0]);
  return law_of_weights(law, observed, output.shape, static_cast<int64_t>(rows.shape(1)),
                        {rows.data(), rows.size()}, elements_of<int64_t>(both[1]));
}

Expected CallableLaws::foreign(const Trial& trial) const {
  const nb::object law = driver_.attr("distribution")(trial.shape, trial.output);
  auto& [source, made] = foreign_[trial.output];
  if (source && source->is(law)) return made;
  source = share(law);
  return made = make_foreign({.name = field<std::string>(law, "name"),
                              .is_discrete = field<bool>(law, "is_discrete"),
                              .lows = elements_of<double>(law.attr("lows")),
                              .highs = elements_of<double>(law.attr("highs")),
                              .cdf = cdf_of(source)});
}

}  // namespace rngcheck::python
