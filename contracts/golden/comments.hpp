// What people write in a store besides its cases, which an update must keep.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "contracts/golden/case.hpp"
#include "contracts/support/lines.hpp"

namespace rngcheck::contracts {

/// The comments of one file, each tied to the line that it is beside or right above.
class Comments {
 public:
  /// Those of a new file.
  Comments();
  /// `cases` are those of `lines`, in order.
  Comments(const std::vector<Line>& lines, const std::vector<GoldenCase>& cases);

  /// The file's text. The comments of a case that is gone pass to the one that came after it.
  std::string around(const std::string& header, const std::vector<GoldenCase>& cases) const;

 private:
  struct Tied {
    /// Whole lines.
    std::string above;
    std::string beside;
  };

  Tied header_;
  /// Under the header, and apart from the first case.
  std::string preface_;
  /// By the names of their cases, in the file's order.
  std::vector<std::pair<std::string, Tied>> of_cases_;
  Tied end_;
  std::string after_end_;
};

}  // namespace rngcheck::contracts
