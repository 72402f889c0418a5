#pragma once

#include "contracts/subjects/kernel_declaration.hpp"
#include "contracts/subjects/source.hpp"

namespace rngcheck::contracts {

/// A user's kernel, with what `source` adds to its declaration.
std::shared_ptr<const Subject> make_kernel_subject(KernelDeclaration declared,
                                                   const Source& source);

}  // namespace rngcheck::contracts
