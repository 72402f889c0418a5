#include "tools/python/bindings/audit.hpp"

#include <algorithm>
#include <array>

#include "contracts/checks/registry.hpp"
#include "contracts/golden/update.hpp"
#include "contracts/reports/report.hpp"
#include "contracts/run/policy.hpp"
#include "contracts/support/stopwatch.hpp"
#include "tools/python/bindings/callable_subject.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

namespace nb = nanobind;
using namespace contracts;

using Names = std::vector<std::string>;

/// A `rngcheck._audit.Plan`.
struct Plan {
  explicit Plan(nb::handle record)
      : policy{.required_contracts = field<Names>(record, "require")},
        budget(field<std::optional<double>>(record, "budget")),
        store(field<std::optional<std::string>>(record, "store")),
        update(field<bool>(record, "update")),
        force(field<bool>(record, "force")),
        off_stream(field<std::string>(record, "off_stream")) {
    options.seed = field<uint64_t>(record, "seed");
    if (field<bool>(record, "quick")) options.effort = Effort::quick;
    if (field<bool>(record, "thorough")) options.effort = Effort::thorough;
    if (const auto file = field<std::optional<std::string>>(record, "known_file"))
      policy.known = read_known_failures(*file);
    for (const auto& [name, why] : field<std::map<std::string, std::string>>(record, "known"))
      policy.known.push_back({"*", find_contract(name).name, why});
    choose(field<std::optional<Names>>(record, "contracts"));
  }

  /// What is required has to run.
  void choose(const std::optional<Names>& wanted) {
    Names names = wanted.value_or(Names{});
    std::ranges::copy(policy.required_contracts, std::back_inserter(names));
    for (const std::string& name : names) find_contract(name);
    for (const Contract& contract : all_contracts()) {
      if (!wanted || std::ranges::count(names, contract.name) > 0) contracts.push_back(&contract);
    }
  }

  std::vector<const Contract*> contracts;
  JobOptions options;
  Policy policy;
  std::optional<double> budget;
  std::optional<std::string> store;
  bool update;
  bool force;
  /// Why the callable cannot be given a stream; empty if it can.
  std::string off_stream;
};

Result run_contract(const Contract& contract, const Subject& subject, const Plan& plan,
                    const JobOptions& options, const GoldenStore* store) {
  const Backend own = subject.info.backends.front();
  const Job job{subject.info.name, contract.name, own};
  if (contract.scope == Scope::gpu && !plan.off_stream.empty())
    return {.job = job, .reason = plan.off_stream};
  // The statistics read every output on the host, so a stop in our own device memory would only
  // cost time; but a thorough `width` has outputs that only the device may hold.
  const bool is_huge = job.contract == "width" && options.effort == Effort::thorough;
  const bool reads_on_host = contract.scope == Scope::sampled_backend && !is_huge;
  Result result = run_job(contract, {subject, reads_on_host ? Backend::cpu : own}, options, store);
  result.job = job;
  return result;
}

std::vector<Result> run_contracts(const Subject& subject, const Plan& plan,
                                  const GoldenStore* store) {
  // Under a budget the long jobs go last, and get the time that the others leave.
  std::vector<const Contract*> order = plan.contracts;
  if (plan.budget) std::ranges::sort(order, {}, &Contract::weight);
  double weight_left = 0;
  for (const Contract* contract : order) weight_left += contract->weight;

  const Stopwatch watch;
  JobOptions options = plan.options;
  options.alpha = kFalseAlarmRate / static_cast<double>(order.size());
  std::vector<Result> results(order.size());
  for (const Contract* contract : order) {
    if (plan.budget)
      options.seconds = (*plan.budget - watch.seconds()) * contract->weight / weight_left;
    weight_left -= contract->weight;
    results[std::ranges::find(plan.contracts, contract) - plan.contracts.begin()] =
        run_contract(*contract, subject, plan, options, store);
  }
  return results;
}

/// Returns what it did to the store.
std::string update_golden(const Subject& subject, const std::string& folder, bool force) {
  const GoldenStore before = std::filesystem::exists(folder) ? GoldenStore(folder) : GoldenStore();
  return update_store(folder, record(subject, before), {.force = force}).message;
}

/// The contracts speak of the command line's options.
std::string in_python_terms(std::string text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kTerms = {{
      {"`rngcheck golden update --force`", "update=True with force=True"},
      {"run `golden update --force`", "add force=True"},
      {"`rngcheck golden update`", "update=True"},
      {"twin or --like", "reference= or like="},
      {"--store DIR", "store="},
      {"--thorough", "thorough=True"},
      {"--require ", "require="},
      {"--expect", "expect="},
      {"--like", "like="},
  }};
  for (const auto& [option, argument] : kTerms) {
    if (const size_t at = text.find(option); at != std::string::npos)
      text.replace(at, option.size(), argument);
  }
  return text;
}

nb::object link_to_python(const std::optional<Link>& link) {
  constexpr std::array kKinds = {"repeat", "run", "lag"};
  if (!link) return nb::none();
  return nb::make_tuple(kKinds.at(static_cast<size_t>(link->kind)), link->x_index, link->y_index,
                        link->seed);
}

nb::bytes pack(Result result) {
  const Bytes packed = encode(Reply{.result = std::move(result)});
  return nb::bytes(packed.data(), packed.size());
}

nb::bytes finish(Result result, const Subject& subject, nb::handle write_code) {
  result.reason = in_python_terms(result.reason);
  std::set<std::string> notes;
  for (const std::string& note : result.coverage.notes) notes.insert(in_python_terms(note));
  result.coverage.notes = std::move(notes);
  if (result.failure && result.trial) {
    const Trial& trial = *result.trial;
    Failure& failure = *result.failure;
    failure.cause = in_python_terms(failure.cause);
    const auto shape_for = [&](int64_t n) { return subject.info.shapes.near(n); };
    std::vector<Shape> earlier(trial.earlier.size());
    std::ranges::transform(trial.earlier, earlier.begin(), shape_for);
    const Experiment& experiment = trial.experiment;
    const Shape next = experiment.kind == "next-of"
                           ? shape_for(static_cast<int64_t>(experiment.amount))
                           : trial.shape;
    failure.code = nb::cast<std::string>(write_code(
        result.job.contract, trial.shape, trial.seed, trial.offset, earlier, experiment.kind,
        experiment.amount, next, trial.output, failure.index, link_to_python(failure.link)));
  }
  return pack(std::move(result));
}

nb::tuple audit(nb::handle declaration, nb::handle plan_record, nb::handle write_code) {
  const Plan plan(plan_record);
  const auto subject = make_callable_subject(declaration);
  std::vector<Result> results;
  std::string store_message;
  {
    const nb::gil_scoped_release unlocked;
    std::optional<GoldenStore> store;
    if (plan.store && plan.update) store_message = update_golden(*subject, *plan.store, plan.force);
    if (plan.store) store.emplace(*plan.store);
    results = run_contracts(*subject, plan, store ? &*store : nullptr);
    apply_policy(plan.policy, {}, results);
  }
  nb::list packed;
  for (Result& result : results) packed.append(finish(std::move(result), *subject, write_code));
  return nb::make_tuple(packed, in_python_terms(store_message));
}

std::string render(const std::string& format, const std::string& title,
                   const std::string& conditions, const std::vector<nb::bytes>& packed,
                   double seconds) {
  Report report{.title = title, .conditions = conditions, .seconds = seconds};
  for (const nb::bytes& bytes : packed) {
    const auto* const first = static_cast<const std::byte*>(bytes.data());
    report.results.push_back(decode_reply({first, first + bytes.size()}).result);
  }
  if (format == "text") return render_text(report, {});
  if (format == "json") return render_json(report);
  if (format == "junit") return render_junit(report);
  if (format == "html") return render_html(report);
  refuse_unknown("format", format, {"text", "json", "junit", "html"});
}

}  // namespace

void bind_audit(nb::module_& module) {
  module.def("audit", audit);
  module.def("render", render);
  module.def("skipped", [](const std::string& subject, const std::string& reason) {
    return pack({.job = {subject, "all", Backend::cpu}, .reason = reason});
  });
  module.def("shape_near", [](nb::handle axes, int64_t n) { return read_shapes(axes).near(n); });
}

}  // namespace rngcheck::python
