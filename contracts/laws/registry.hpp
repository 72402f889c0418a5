#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "contracts/laws/law_form.hpp"

namespace rngcheck::contracts {

const std::vector<LawForm>& all_laws();

/// `uniform[:LOW:HIGH]`
std::string usage_of(const LawForm& form);

/// `uniform`, `normal:0:0.02`, `dropout:0.1`. Refuses parameters that give no distribution.
Expected parse_law(std::string_view text);
/// Takes those of `params` that the law has.
Expected make_law(std::string_view name, const Params& params);

/// What a subject declares of one output.
struct DeclaredLaw {
  /// What the subject has to give for each trial, before there is a law.
  enum class Source { nothing, weights, weights_by_row, input, foreign_law };

  /// Null for none, and if there is a source.
  Expected law;
  Source source = Source::nothing;

  bool exists() const { return law || source != Source::nothing; }
  bool needs_weights() const {
    return source == Source::weights || source == Source::weights_by_row;
  }
  /// The elements of the last axis are drawn together.
  bool is_by_row() const {
    return source == Source::weights_by_row || (law && law->judging() == Judging::by_row);
  }
};

/// `text` is empty, or as `expect` takes it.
DeclaredLaw declare_law(std::string_view text);
/// Also refuses a law that `dtype` cannot follow.
DeclaredLaw declare_law(std::string_view text, DType dtype);

}  // namespace rngcheck::contracts
