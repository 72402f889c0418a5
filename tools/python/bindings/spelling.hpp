#pragma once

#include "contracts/model/spelling.hpp"

namespace rngcheck::python {

inline contracts::Spelling python_spelling() {
  return {.suffix = "=",
          .before_value = "",
          .exceptions = {{"quick", "quick=True"},
                         {"thorough", "thorough=True"},
                         {"require_gpu", "require_gpu=True"},
                         {"update", "update=True"},
                         {"force", "force=True"},
                         {"forced_update", "update=True with force=True"}}};
}

}  // namespace rngcheck::python
