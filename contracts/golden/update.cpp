#include "contracts/golden/update.hpp"

#include <map>
#include <set>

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
    const bool is_ours = old.source.empty();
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

}  // namespace rngcheck::contracts
