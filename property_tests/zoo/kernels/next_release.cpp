// A control as its next release has it: as sound as before, but with another stream.
#include <cstdint>
#include "counter_kernels.hpp"

using namespace zoo;

namespace {

// A clean-up takes the low 24 bits of each word where it took the high ones.
float low_bits_unit(uint32_t word) { return unit(word << 8); }

constexpr rngcheck_subject kSubjects[] = {
    subject("philox-uniform", kUniform, by_blocks<block_at, each<low_bits_unit>>, one_per<4>,
            RNGCHECK_SUBSEQUENCES),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
