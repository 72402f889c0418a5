// What `rngcheck explain` says of one array or two. See docs/explain.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "tools/explain/difference.hpp"

namespace rngcheck::explain {

struct Exhibit {
  std::string name;
  Array array;
  /// Whether it is stored column by column, and so may have been filled in that order.
  bool column_major = false;
};

struct Inquiry {
  /// Two arrays can be compared without one.
  std::optional<uint64_t> seed;
  uint64_t last_offset = SearchOptions{}.last_offset;
  Params params;
};

struct Explanation {
  struct Entry {
    std::string name;
    DType dtype = DType::f32;
    Shape shape;
    /// Nothing without a seed.
    std::optional<Findings> findings;
  };

  std::optional<uint64_t> seed;
  std::vector<Entry> entries;
  /// Why two arrays differ.
  std::vector<Cause> causes;

  /// Whether every value of one array has an origin, or the difference of two has a cause.
  bool is_complete() const;
};

/// Refuses an empty array, any number of them but one or two, and one without a seed.
Explanation explain(std::span<const Exhibit> exhibits, const Inquiry& inquiry);

std::string render_text(const Explanation& explanation);
std::string render_json(const Explanation& explanation);
std::string render_junit(const Explanation& explanation);

}  // namespace rngcheck::explain
