#include "tools/bench/report.hpp"

#include <array>
#include <iomanip>
#include <ios>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::bench {
namespace {

using Json = nlohmann::ordered_json;

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string speed_text(double speed) { return fixed(speed, speed < 10 ? 2 : speed < 100 ? 1 : 0); }

std::string row(const std::array<std::string, 6>& cells) {
  std::ostringstream text;
  text << std::left << std::setw(36) << cells[0] << std::setw(19) << cells[1] << std::setw(10)
       << cells[2] << std::right << std::setw(6) << cells[3] << std::setw(8) << cells[4] << "  "
       << cells[5] << '\n';
  return text.str();
}

Json outcome_json(const Outcome& outcome) {
  Json contenders = Json::array();
  for (const Timing& timing : outcome.timings) {
    contenders.push_back({{"name", timing.name},
                          {"seconds", timing.median},
                          {"spread", timing.spread},
                          {"samples", timing.samples},
                          {"gb_per_s", outcome.gigabytes_per_second(timing)},
                          {"ratio", outcome.lead_over(timing)}});
  }
  const Job& job = outcome.job;
  return {{"subject", job.subject},   {"device", job.device.is_cuda() ? "cuda" : "cpu"},
          {"setting", job.setting()}, {"n", job.size()},
          {"bytes", outcome.bytes},   {"contenders", contenders}};
}

Json audit_json(const HarnessTiming& audit) {
  Json parts = Json::array();
  for (const HarnessTiming::Part& part : audit.parts) {
    parts.push_back({{"contract", part.contract},
                     {"seconds", part.seconds},
                     {"seconds_in_subject", part.seconds_in_subject},
                     {"values", part.values}});
  }
  return {{"device", audit.device.is_cuda() ? "cuda" : "cpu"},
          {"cores", audit.cores},
          {"contracts", parts}};
}

}  // namespace

std::string table_head(std::string_view hardware) {
  return cat(hardware, '\n',
             row({"subject", "setting", "n", "GB/s", "spread", "times as fast as (GB/s)"}));
}

std::string table_rows(const Outcome& outcome) {
  const Timing& ours = outcome.timings.front();
  std::array cells = {outcome.job.subject,
                      outcome.job.setting(),
                      outcome.job.size_text(),
                      speed_text(outcome.gigabytes_per_second(ours)),
                      fixed(100 * ours.spread, 1) + '%',
                      std::string()};
  std::string text;
  for (const Timing& other : std::span(outcome.timings).subspan(1)) {
    cells.back() = cat(fixed(outcome.lead_over(other), 3), " x ", other.name, " (",
                       speed_text(outcome.gigabytes_per_second(other)), ')');
    text += row(std::exchange(cells, {}));
  }
  return text;
}

std::string table_of(const HarnessTiming& audit) {
  std::ostringstream text;
  const auto line = [&](const std::array<std::string, 4>& cells) {
    text << std::left << std::setw(14) << cells[0] << std::right << std::setw(8) << cells[1]
         << std::setw(16) << cells[2] << std::setw(cells[3].empty() ? 0 : 14) << cells[3] << '\n';
  };
  text << "A default audit of portable:uniform:f32 on the "
       << (audit.device.is_cuda() ? "GPU" : "CPU") << ", with " << audit.cores
       << (audit.cores == 1 ? " core\n" : " cores\n");
  line({"contract", "seconds", "in the subject", "values"});
  for (const HarnessTiming::Part& part : audit.parts) {
    line({part.contract, fixed(part.seconds, 3),
          fixed(100 * part.seconds_in_subject / part.seconds, 0) + '%',
          part.values > 0 ? cat(part.values) : ""});
  }
  return text.str() + '\n';
}

std::string to_json(const Report& report) {
  Json results = Json::array();
  for (const Outcome& outcome : report.outcomes) results.push_back(outcome_json(outcome));
  Json audits = Json::array();
  for (const HarnessTiming& audit : report.audits) audits.push_back(audit_json(audit));
  const Json all = {{"rngcheck", kVersion},
                    {"cpu", report.host},
                    {"gpu", report.gpu.empty() ? Json() : Json(report.gpu)},
                    {"notes", report.notes},
                    {"results", results},
                    {"harness", audits}};
  return all.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace rngcheck::bench
