#include <iterator>
#include <vector>
#include "property_tests/library/toolkit_mtgp32.hpp"

#if __has_include(<curand_mtgp32dc_p_11213.h>)
#include <curand_mtgp32dc_p_11213.h>
#endif

std::vector<rngcheck::testing::ToolkitMtgp32Set> rngcheck::testing::toolkit_mtgp32_sets() {
  std::vector<ToolkitMtgp32Set> sets;
#ifdef CURAND_MTGP32DC_P_11213_H
  for (const auto& set : mtgp32dc_params_fast_11213) {
    sets.push_back({{set.pos, set.sh1, set.sh2},
                    {std::begin(set.tbl), std::end(set.tbl)},
                    {std::begin(set.tmp_tbl), std::end(set.tmp_tbl)},
                    set.mask});
  }
#endif
  return sets;
}
