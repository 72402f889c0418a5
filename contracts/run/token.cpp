#include "contracts/run/token.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/sha256.hpp"

namespace rngcheck::contracts {
namespace {

constexpr std::string_view kVersion = "r1";

std::string checksum(std::string_view text) {
  return sha256(std::as_bytes(std::span(text))).substr(0, 4);
}

std::string absolute(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).lexically_normal().string();
}

Effort parse_effort(std::string_view text) {
  for (const Effort effort : {Effort::quick, Effort::standard, Effort::thorough}) {
    if (text == to_text(effort)) return effort;
  }
  refuse("unknown effort '", text, "'");
}

}  // namespace

std::string make_token(const Replay& replay) {
  const Job& job = replay.job;
  std::vector<std::string> fields = {std::string(kVersion), job.subject, job.contract,
                                     to_text(job.backend)};
  std::ranges::copy(split(to_text(replay.trial), ' '), std::back_inserter(fields));
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) fields.push_back(cat(key, '=', value));
  };
  add("effort", replay.effort == Effort::standard ? "" : to_text(replay.effort));
  add("file", absolute(replay.spec.file));
  for (const std::string& flag : replay.spec.compiler_flags) add("flag", flag);
  if (!replay.spec.compiler_flags.empty()) add("in", std::filesystem::current_path().string());
  add("expect", replay.spec.expect);
  add("like", replay.spec.like);
  if (replay.spec.device) add("device", device_text(*replay.spec.device));
  if (const auto& gpu = replay.spec.launch_as)
    add("as", cat(gpu->sm_count, 'x', gpu->threads_per_sm));
  if (job.contract == "golden") add("store", absolute(replay.store));
  std::ranges::transform(fields, fields.begin(), escape_word);
  const std::string body = join(fields, ",");
  return cat(body, ',', checksum(body));
}

Replay parse_token(std::string_view token) {
  const size_t last_comma = token.rfind(',');
  const std::string_view body = token.substr(0, last_comma);
  std::vector<std::string> fields = split(body, ',');
  if (last_comma == std::string_view::npos || token.substr(last_comma + 1) != checksum(body) ||
      fields.size() < 5) {
    refuse(
        "this is no whole replay token; copy all of the word after `rngcheck replay` in the "
        "report");
  }
  if (fields[0] != kVersion)
    refuse("this token is of version '", fields[0], "'; use the rngcheck that printed it");
  std::ranges::transform(fields, fields.begin(), unescape_word);

  Replay replay{.job = {fields[1], find_contract(fields[2]).name, parse_backend(fields[3])}};
  const std::map<std::string, std::string*> texts = {{"file", &replay.spec.file},
                                                     {"expect", &replay.spec.expect},
                                                     {"like", &replay.spec.like},
                                                     {"store", &replay.store},
                                                     {"in", &replay.folder}};
  std::vector<std::string> trial_fields;
  for (size_t i = 4; i < fields.size(); ++i) {
    const auto [key, value] = split_field(fields[i]);
    if (texts.contains(key)) {
      *texts.at(key) = value;
    } else if (key == "flag") {
      replay.spec.compiler_flags.push_back(value);
    } else if (key == "device") {
      replay.spec.device = parse_device(value);
    } else if (key == "as") {
      replay.spec.launch_as = parse_setting({}, value).geometry;
    } else if (key == "effort") {
      replay.effort = parse_effort(value);
    } else {
      trial_fields.push_back(fields[i]);
    }
  }
  replay.trial = parse_trial(trial_fields);
  find_contract(replay.job.contract).validate(replay.trial.experiment);
  replay.spec.setting = replay.trial.setting;
  return replay;
}

}  // namespace rngcheck::contracts
