#include <nlohmann/json.hpp>

#include "contracts/reports/report.hpp"
#include "rngcheck/config.hpp"

namespace rngcheck::contracts {
namespace {

using Json = nlohmann::ordered_json;

Json entry_for(const Result& result) {
  const Coverage& coverage = result.coverage;
  Json entry = {{"subject", result.job.subject},
                {"contract", result.job.contract},
                {"backend", to_text(result.job.backend)},
                {"verdict", to_text(result.verdict)},
                {"seconds", result.seconds},
                {"seconds_in_subject", result.seconds_in_subject},
                {"coverage",
                 {{"trials", coverage.trials},
                  {"smallest_n", coverage.smallest},
                  {"largest_n", coverage.largest},
                  {"values", coverage.values},
                  {"not_covered", coverage.not_covered},
                  {"notes", coverage.notes}}}};
  if (!result.reason.empty()) entry["reason"] = result.reason;
  if (result.verdict == Verdict::skip) entry["undecided"] = result.is_undecided;
  if (!result.remark.empty()) entry["remark"] = result.remark;
  if (!result.failure) return entry;
  Json& failure =
      entry["failure"] = {{"seen", result.failure->seen}, {"usual_cause", result.failure->cause}};
  if (result.failure->index) failure["index"] = *result.failure->index;
  if (!result.failure->code.empty()) failure["code"] = result.failure->code;
  if (!result.failure->counts.empty()) failure["counts"] = result.failure->counts;
  if (!result.fix.empty()) failure["fix"] = result.fix;
  for (const trace::Place& place : result.places)
    failure["places"].push_back(
        {{"role", place.role}, {"line", place.line}, {"detail", place.detail}});
  if (result.trial) {
    failure["n"] = result.trial->size();
    failure["input"] = to_text(*result.trial);
    failure["token"] = result.token;
  }
  return entry;
}

}  // namespace

std::string render_json(const Report& report) {
  Json document = {{"rngcheck", kVersion},
                   {"title", report.title},
                   {"conditions", report.conditions},
                   {"exit_code", report.exit_code()},
                   {"seconds", report.seconds}};
  for (const Verdict verdict : {Verdict::pass, Verdict::fail, Verdict::skip, Verdict::known}) {
    document["counts"][to_text(verdict)] = report.count(verdict);
  }
  if (const std::string text = report.undecided(); !text.empty()) document["undecided"] = text;
  if (!report.unmatched_known.empty()) document["unmatched_known"] = report.unmatched_known;
  if (!report.failed_command.empty()) document["failed_command"] = report.failed_command;
  Json& results = document["results"] = Json::array();
  for (const Result& result : report.results) results.push_back(entry_for(result));
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace rngcheck::contracts
