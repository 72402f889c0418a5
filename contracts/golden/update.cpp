#include "contracts/golden/update.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <string>

#include "contracts/support/files.hpp"

namespace rngcheck::contracts {
namespace {

std::string describe_change(const GoldenCase& before, const GoldenCase& after) {
  std::string text = cat("~ ", before.key(), '\n');
  const auto show = [&](const std::string& what, const std::string& old_value,
                        const std::string& new_value) {
    if (old_value != new_value) text += cat("    ", what, ": ", old_value, " -> ", new_value, '\n');
  };
  const auto offset = [](const GoldenCase& pinned) {
    return pinned.offset_after ? cat(*pinned.offset_after) : "none";
  };
  show("offset_after", offset(before), offset(after));
  show("outputs", cat(before.outputs.size()), cat(after.outputs.size()));
  for (size_t i = 0; i < std::min(before.outputs.size(), after.outputs.size()); ++i) {
    const std::string of_output = i == 0 ? "" : cat(" of output ", i);
    const auto& old_samples = before.outputs[i].samples;
    for (const auto& [index, bits] : after.outputs[i].samples) {
      show(cat("element ", index, of_output),
           old_samples.contains(index) ? cat("0x", old_samples.at(index)) : "none",
           cat("0x", bits));
    }
    show(cat("sha256", of_output), before.outputs[i].sha256, after.outputs[i].sha256);
  }
  return text;
}

}  // namespace

StoreChanges plan_update(const GoldenStore& store, const Recording& recording) {
  std::map<std::string, const GoldenCase*> fresh;
  for (const GoldenCase& pinned : recording.cases) fresh[pinned.key()] = &pinned;
  std::set<std::string> obsolete;
  for (const GoldenCase& pinned : recording.obsolete) obsolete.insert(pinned.key());

  StoreChanges changes;
  for (const GoldenCase& old : store.own_cases()) {
    const bool is_ours = old.recorded_from.empty();
    const auto replacement = is_ours ? fresh.extract(old.key()) : decltype(fresh)::node_type();
    if (is_ours && obsolete.contains(old.key())) {
      changes.removed.push_back(old);
      continue;
    }
    changes.result.push_back(replacement ? *replacement.mapped() : old);
    if (changes.result.back() != old) changes.changed.emplace_back(old, changes.result.back());
  }
  for (const auto& [key, pinned] : fresh) changes.added.push_back(*pinned);
  changes.result.insert(changes.result.end(), changes.added.begin(), changes.added.end());
  return changes;
}

std::string describe(const StoreChanges& changes) {
  std::string text;
  for (const GoldenCase& pinned : changes.added) text += cat("+ ", pinned.key(), '\n');
  for (const GoldenCase& pinned : changes.removed) text += cat("- ", pinned.key(), '\n');
  for (const auto& [before, after] : changes.changed) text += describe_change(before, after);
  return text;
}

UpdateOutcome update_store(const std::filesystem::path& folder, Recording recording,
                           const UpdateOptions& options) {
  // Another update may have finished meanwhile, so the store is read again under the lock.
  const Descriptor lock = options.writes ? lock_folder(folder) : Descriptor();
  const GoldenStore store(folder);
  if (options.every_subject) {
    for (const std::string& name : store.subjects_besides(*options.every_subject))
      std::ranges::copy(store.cases().at(name), std::back_inserter(recording.obsolete));
  }
  const StoreChanges changes = plan_update(store, recording);
  const std::string counts = cat(changes.added.size(), " added, ", changes.changed.size(),
                                 " changed, ", changes.removed.size(), " removed");
  if (changes.empty()) {
    return {true,
            cat(folder.string(), " is up to date: ", recording.cases.size(), " cases compared\n")};
  }
  if (!options.writes || (changes.loses_values() && !options.force)) {
    return {false,
            cat(describe(changes), "An update would leave ", counts, ". Nothing was written",
                changes.loses_values() ? cat("; if the change is meant, ",
                                             options.spelling.of("forced_update"), " accepts it.\n")
                                       : ".\n")};
  }
  write_own_cases(folder, changes.result, store.own_comments());
  return {true, cat(describe(changes), "Updated ", folder.string(), ": ", counts, '\n')};
}

}  // namespace rngcheck::contracts
