#pragma once

#include <memory>
#include "contracts/subjects/kernel_declaration.hpp"
#include "contracts/subjects/loading.hpp"

namespace rngcheck::contracts {

/// A user's kernel, with what `spec` adds to its declaration.
std::shared_ptr<const Subject> make_kernel_subject(KernelDeclaration declared,
                                                   const LoadSpec& spec);

}  // namespace rngcheck::contracts
