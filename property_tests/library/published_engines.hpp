// Reads property_tests/data/engines.txt. Asking for an engine that it lacks throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::testing {

struct PublishedBlock {
  int rounds = 0;
  std::vector<uint32_t> counter;
  std::vector<uint32_t> key;
  std::vector<uint32_t> output;
};

struct PublishedOutput {
  uint64_t seed = 0;
  /// The first output has n = 1.
  uint64_t n = 0;
  uint64_t value = 0;
};

inline std::vector<std::vector<std::string>> published_records(std::string_view kind,
                                                               std::string_view engine) {
  std::ifstream file(RNGCHECK_SOURCE_DIR "/property_tests/data/engines.txt");
  std::vector<std::vector<std::string>> records;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(cat(kind, ' ', engine, ' '))) records.push_back(split(line, ' '));
  }
  if (records.empty()) throw Error(cat("engines.txt has no ", kind, " record of ", engine));
  return records;
}

inline std::vector<PublishedBlock> published_blocks(std::string_view engine) {
  std::vector<PublishedBlock> blocks;
  for (const auto& fields : published_records("block", engine)) {
    std::vector<uint32_t> words;
    for (size_t i = 3; i < fields.size(); ++i) words.push_back(std::stoul(fields[i], nullptr, 16));
    const auto key = words.begin() + (std::ssize(words) - 2) / 2;
    blocks.push_back(
        {std::stoi(fields[2]), {words.begin(), key}, {key, key + 2}, {key + 2, words.end()}});
  }
  return blocks;
}

inline PublishedOutput published_output(std::string_view engine) {
  const auto fields = published_records("nth", engine).front();
  return {std::stoull(fields[2]), std::stoull(fields[3]), std::stoull(fields[4])};
}

}  // namespace rngcheck::testing
