#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <variant>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "contracts/reports/report.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/explanation.hpp"
#include "tools/explain/wording.hpp"

namespace rngcheck::explain {
namespace {

using Json = nlohmann::ordered_json;

std::string findings_text(const Findings& findings, uint64_t seed) {
  std::string text;
  if (findings.matches.empty()) {
    text = cat("  Nothing matches with seed ", seed, ". Searched:\n");
    for (const std::string& line : findings.searched) text += cat("    ", line, '\n');
  }
  if (findings.matches.size() > 1) {
    text = cat("  The values cannot tell these ", findings.matches.size(), " apart:\n");
  }
  for (const Match& match : findings.matches) {
    text += cat("  ", match_text(match), "\n    ", dump_command(match), '\n');
  }
  return text;
}

Json json_of(const Match& match) {
  const Origin& origin = match.origin;
  Json params = Json::object();
  for (const auto& param : origin.all_params()) {
    std::visit([&](const auto& value) { params[param.first] = value; }, param.second);
  }
  Json geometry;
  if (origin.geometry && !match.fits_larger_gpus) {
    geometry = {{"sm_count", origin.geometry->sm_count},
                {"threads_per_sm", origin.geometry->threads_per_sm}};
  }
  return {{"profile", origin.profile->name},
          {"op", origin.request.op},
          {"dtype", to_text(origin.request.dtype)},
          {"params", params},
          {"offset", origin.offset},
          {"geometry", geometry},
          {"gpus", match.gpus},
          {"column_major", match.column_major},
          {"matched", match.extent.length},
          {"rounded", match.extent.inexact},
          {"summary", match_text(match)},
          {"command", dump_command(match)}};
}

Json json_of(const Explanation::Entry& entry) {
  const Findings findings = entry.findings.value_or(Findings{});
  Json matches = Json::array();
  for (const Match& match : findings.matches) matches.push_back(json_of(match));
  return {{"name", contracts::printable(entry.name)},
          {"dtype", to_text(entry.dtype)},
          {"shape", entry.shape},
          {"matches", matches},
          {"searched", findings.searched}};
}

}  // namespace

std::string render_text(const Explanation& explanation) {
  std::string text;
  for (const auto& [name, dtype, shape, findings] : explanation.entries) {
    text += cat(contracts::printable(name), ": ", dtype, ", shape (", join(shape), ")\n");
    if (findings) text += findings_text(*findings, explanation.seed.value_or(0));
  }
  if (!explanation.causes.empty()) text += "Compared:\n";
  for (const Cause& cause : explanation.causes) text += cat("  ", cause.text, '\n');
  if (!explanation.seed && !explanation.is_complete()) {
    text += "  Give the seed to search for the origin of each.\n";
  }
  return text;
}

std::string render_json(const Explanation& explanation) {
  Json json = {{"ok", explanation.is_complete()},
               {"seed", explanation.seed ? Json(*explanation.seed) : Json()},
               {"arrays", Json::array()},
               {"causes", Json::array()}};
  for (const auto& entry : explanation.entries) json["arrays"].push_back(json_of(entry));
  for (const auto& [kind, text] : explanation.causes) {
    json["causes"].push_back({{"kind", kind}, {"text", text}});
  }
  return json.dump(2) + '\n';
}

std::string render_junit(const Explanation& explanation) {
  std::vector<std::string> names;
  names.reserve(explanation.entries.size());
  for (const auto& entry : explanation.entries) names.push_back(entry.name);
  const contracts::Result result{
      .job = {join(names, " and "), "explain"},
      .verdict = explanation.is_complete() ? contracts::Verdict::pass : contracts::Verdict::fail,
      .reason = join(split(render_text(explanation), '\n'), " ")};
  return render_junit(contracts::Report{.title = "explain", .results = {result}});
}

}  // namespace rngcheck::explain
