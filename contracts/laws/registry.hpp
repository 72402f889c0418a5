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
  /// Null for none, and for a categorical.
  Expected law;
  bool is_categorical = false;
};

/// `text` is empty, "categorical", or a law that `dtype` can follow.
DeclaredLaw declare_law(std::string_view text, DType dtype);

}  // namespace rngcheck::contracts
