#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

std::unique_ptr<ProfileGenerator> make_torch_cuda_generator(const Profile& profile,
                                                            const GeneratorOptions& options);

}  // namespace rngcheck::detail
