// What a user's shared library has to do with CUDA.
#pragma once

#include <string>

namespace rngcheck::contracts {

/// Whether nvcc built it.
bool has_gpu_code(const std::string& library_path);

/// Whether it can call CUDA through a library that it links, such as cuRAND.
bool links_cuda(void* library);

/// Throws Unavailable if it has GPU code, and all of that is for other GPUs. Its launches would do
/// nothing, which must not pass for a fault of the kernel's. `name` is for the message.
void require_code_for_this_gpu(const std::string& library_path, const std::string& name);

}  // namespace rngcheck::contracts
