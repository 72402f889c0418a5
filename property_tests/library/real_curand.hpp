// The real cuRAND, loaded at run time so that nothing links against it.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "property_tests/support/buffers.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {

class RealCurand {
 public:
  /// Null if it is not installed.
  static void* library() {
    static void* const handle = [] {
      void* const found = dlopen("libcurand.so.10", RTLD_NOW);
      return found != nullptr ? found : dlopen("/usr/local/cuda/lib64/libcurand.so.10", RTLD_NOW);
    }();
    return handle;
  }

  /// The device generator for the CUDA back end, else the host generator.
  RealCurand(std::string_view profile, Backend backend, uint64_t seed, uint64_t offset)
      : backend_(backend) {
    // Values of curandRngType_t.
    const int type = profile == "curand-xorwow" ? 101 : profile == "curand-mtgp32" ? 141 : 161;
    call(backend == Backend::cuda ? "curandCreateGenerator" : "curandCreateGeneratorHost",
         &generator_, type);
    call("curandSetPseudoRandomGeneratorSeed", generator_, seed);
    if (offset != 0) call("curandSetGeneratorOffset", generator_, offset);
  }
  ~RealCurand() { status_of("curandDestroyGenerator", generator_); }
  RealCurand(const RealCurand&) = delete;
  RealCurand& operator=(const RealCurand&) = delete;

  std::vector<uint64_t> draw(DType dtype, int64_t n) {
    const Buffer out(backend_, dtype, n);
    const char* const uniform =
        dtype == DType::f64 ? "curandGenerateUniformDouble" : "curandGenerateUniform";
    call(is_float(dtype) ? uniform : "curandGenerate", generator_, out.tensor().data, size_t(n));
    return out.bits();
  }

 private:
  template <class... Arguments>
  static int status_of(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library(), name))(arguments...);
  }

  static void call(const char* name, auto... arguments) {
    if (const int status = status_of(name, arguments...)) throw Error(cat(name, " gave ", status));
  }

  Backend backend_;
  void* generator_ = nullptr;
};

}  // namespace rngcheck::testing
