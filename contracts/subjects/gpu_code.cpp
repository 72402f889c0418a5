#include "contracts/subjects/gpu_code.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "contracts/support/files.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

bool has_gpu_code(const std::string& library_path) {
  return read_file(library_path).find(".nv_fatbin") != std::string::npos;
}

bool links_cuda(void* library) {
  constexpr std::array kSymbols = {"cudaMalloc", "cuInit", "curandCreateGenerator", "cudnnCreate",
                                   "cublasCreate_v2"};
  return std::ranges::any_of(kSymbols, [&](const char* name) { return dlsym(library, name); });
}

void require_code_for_this_gpu(const std::string& library_path, const std::string& name) {
  if (cuda::device_count() == 0) return;
  // A fat binary starts with this magic number, version and header size, and then its own size.
  constexpr std::string_view kStart("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
  constexpr size_t kHeaderBytes = 16;
  const std::string bytes = read_file(library_path);
  bool has_some = false;
  for (size_t at = bytes.find(kStart); at != std::string::npos && bytes.size() - at > kHeaderBytes;
       at = bytes.find(kStart, at + 1)) {
    uint64_t size = 0;
    std::memcpy(&size, &bytes[at + kStart.size()], sizeof(size));
    if (size == 0 || size > bytes.size() - at - kHeaderBytes) continue;
    if (!cuda::is_for_other_gpus(bytes.substr(at, kHeaderBytes + size).data(), 0)) return;
    has_some = true;
  }
  if (!has_some) return;
  const int architecture = cuda::architecture(0);
  throw Unavailable(cat(name, " has no code for this GPU, ", cuda::device_name(0),
                        "; rebuild it with -arch=sm_", architecture,
                        ", or CMAKE_CUDA_ARCHITECTURES=", architecture));
}

}  // namespace rngcheck::contracts
