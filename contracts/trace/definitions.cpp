#include "contracts/trace/definitions.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts::trace {
namespace {

constexpr std::array<std::string_view, 15> kWithinNames = {
    "fetch",       "worker_loop", "worker_seed",  "distributed_sampler",
    "checkpoint",  "function",    "initialiser",  "rnn",
    "compiled",    "compiler",    "spawn_import", "housekeeping",
    "seed_helper", "split",       "direct"};
static_assert(kWithinNames.size() == static_cast<size_t>(Within::direct) + 1);

constexpr std::array kKindNames = {"thread", "site", "op", "generator", "loader", "epoch"};

/// PyTorch launches blocks of 256 threads, as many as the GPU holds at once.
int64_t grid_threads(const std::string& gpu) {
  if (gpu.empty()) return 0;
  const std::vector<std::string> parts = split(gpu, 'x');
  return parse_integer(parts.front(), "an op's SMs", 1, INT32_MAX) *
         (parse_integer(parts.back(), "an op's threads", 1, INT32_MAX) / 256 * 256);
}

template <class Entry>
Id append(std::vector<Entry>& table, Entry entry) {
  table.push_back(std::move(entry));
  return static_cast<Id>(table.size() - 1);
}

}  // namespace

uint64_t natural(const Json& value, uint64_t most) {
  if (!value.is_number_unsigned() || value.get<uint64_t>() > most) {
    refuse("expected a whole number from 0 to ", most, ", not ",
           value.is_number() ? value.dump() : cat("a value of type ", value.type_name()));
  }
  return value.get<uint64_t>();
}

void Definitions::begin_file(const std::string& folder) {
  if (trace_.processes.size() == 1 && folder.size() > 1) trace_.folder = folder + '/';
  defined_.clear();
}

void Definitions::add(Kind kind, const Json& number, Id index) {
  if (!defined_.try_emplace(natural(number), Defined{kind, index}).second)
    refuse("number ", natural(number), " is defined twice");
}

Id Definitions::find(Kind kind, const Json& number) const {
  const auto found = defined_.find(natural(number));
  if (found == defined_.end() || found->second.kind != kind)
    refuse("no earlier line defines ", kKindNames.at(static_cast<size_t>(kind)), ' ',
           number.dump());
  return found->second.index;
}

Id Definitions::find_if_any(Kind kind, const Json& number) const {
  return natural(number) == 0 ? kNone : find(kind, number);
}

Id Definitions::line_of(const Json& file_and_line) {
  auto file = file_and_line.at(0).get<std::string>();
  if (file.starts_with(trace_.folder)) file.erase(0, trace_.folder.size());
  const auto [entry, is_new] = lines_.try_emplace(cat(file, ':', natural(file_and_line.at(1))),
                                                  static_cast<Id>(trace_.lines.size()));
  if (is_new) trace_.lines.push_back(entry->first);
  return entry->second;
}

Site Definitions::read_site(const Json& record) {
  Site site{.text = record.at("text"),
            .via = record.at("via"),
            .library = record.at("library"),
            .path = record.at("path")};
  const Json& lines = record.at("lines");
  site.line = line_of(lines.empty() ? Json{"<exit>", 0U} : lines.at(0));
  for (size_t i = 1; i < lines.size(); ++i) site.callers.push_back(line_of(lines.at(i)));
  if (!record.at("block").is_null()) site.block = line_of(record["block"]);
  for (const auto& name : record.at("within").get<std::vector<std::string>>()) {
    const auto* const found = std::ranges::find(kWithinNames, name);
    if (found == kWithinNames.end()) refuse("a site is within the unknown '", name, "'");
    site.within |= 1U << (found - kWithinNames.begin());
  }
  return site;
}

Id Definitions::read_op(const Json& record) {
  Op op{.name = record.at("name"),
        .shape = record.at("shape"),
        .dtype = record.at("dtype"),
        .device = record.at("device"),
        .parameters = record.at("parameters"),
        .gpu = record.at("gpu")};
  op.grid_threads = grid_threads(op.gpu);
  for (const int64_t length : op.shape) {
    if (length < 0 || __builtin_mul_overflow(op.count, length, &op.count))
      refuse("an op has an impossible shape");
  }
  const auto next = static_cast<Id>(trace_.ops.size());
  const std::string form = cat(op.name, '\n', join(op.shape), '\n', op.dtype);
  const auto [entry, is_new] =
      ops_.try_emplace(cat(form, '\n', op.device, '\n', op.parameters, '\n', op.gpu), next);
  if (!is_new) return entry->second;
  op.family = likes_.try_emplace(op.name, next).first->second;
  op.form = likes_.try_emplace(form, next).first->second;
  return append(trace_.ops, std::move(op));
}

void Definitions::read(const Json& record) {
  if (record.contains("generator")) {
    add(Kind::generator, record["generator"],
        append(trace_.generators, {record.at("kind"), record.at("name"), record.at("is_global")}));
  } else if (record.contains("site")) {
    add(Kind::site, record["site"], append(trace_.sites, read_site(record)));
  } else if (record.contains("op")) {
    add(Kind::op, record["op"], read_op(record));
  } else if (record.contains("thread")) {
    add(Kind::thread, record["thread"],
        append(trace_.threads, {static_cast<Id>(trace_.processes.size() - 1), record.at("name")}));
  } else if (record.contains("loader")) {
    add(Kind::loader, record["loader"],
        append(trace_.loaders, {find_if_any(Kind::site, record.at("made")), record.at("dataset"),
                                record.at("is_iterable"), natural(record.at("series"))}));
  } else {
    refuse("this line defines nothing that is known");
  }
}

}  // namespace rngcheck::contracts::trace
