#pragma once

#include "contracts/model/spelling.hpp"

namespace rngcheck::cli {

inline contracts::Spelling command_spelling() {
  return {.prefix = "--",
          .between_words = '-',
          .exceptions = {{"contracts", "--contract"},
                         {"store", "--store DIR"},
                         {"params", "--param"},
                         {"gpu", "--gpu NAME (or --sm-count and --threads-per-sm)"},
                         {"compiler_flags", "compiler flags after --"},
                         {"update", "`rngcheck golden update`"},
                         {"forced_update", "`rngcheck golden update --force`"}}};
}

}  // namespace rngcheck::cli
