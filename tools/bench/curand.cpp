// The real cuRAND is loaded at run time, so that the tool runs without it.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"
#include "tools/bench/contenders.hpp"

namespace rngcheck::bench {
namespace {

struct Engine {
  const char* name;
  const char* profile;
  /// A curandRngType_t.
  int type;
};

constexpr std::array<Engine, 3> kEngines = {{{"cuRAND Philox", "curand-philox", 161},
                                             {"cuRAND XORWOW", "curand-xorwow", 101},
                                             {"cuRAND MTGP32", "curand-mtgp32", 141}}};

/// Values of curandOrdering_t: default, legacy, dynamic.
constexpr std::array kOrderings = {101, 103, 104};

void* library() {
  static void* const handle = [] {
    void* const found = dlopen("libcurand.so.10", RTLD_NOW);
    return found != nullptr ? found : dlopen("/usr/local/cuda/lib64/libcurand.so.10", RTLD_NOW);
  }();
  return handle;
}

template <class... Arguments>
int status_of(const char* name, Arguments... arguments) {
  void* const function = dlsym(library(), name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void call(const char* name, auto... arguments) {
  if (const int status = status_of(name, arguments...)) throw DeviceError(cat(name, ": ", status));
}

using Generate = std::function<void(void* generator)>;

/// Empty if cuRAND has no such function.
Generate generate_for(std::string_view op, const Tensor& out) {
  const auto with = [&](const char* name, auto... parameters) -> Generate {
    return [=, data = out.data, n = static_cast<size_t>(out.size())](void* generator) {
      call(name, generator, data, n, parameters...);
    };
  };
  const std::string wanted = cat(op, ':', out.dtype);
  if (wanted == "bits:u32") return with("curandGenerate");
  if (wanted == "uniform:f32") return with("curandGenerateUniform");
  if (wanted == "uniform:f64") return with("curandGenerateUniformDouble");
  if (wanted == "normal:f32") return with("curandGenerateNormal", 0.0F, 1.0F);
  if (wanted == "normal:f64") return with("curandGenerateNormalDouble", 0.0, 1.0);
  return {};
}

/// Empty if the engine has no such ordering.
Timer timer_for(const Engine& engine, int ordering, const Generate& generate, void* stream) {
  void* made = nullptr;
  call("curandCreateGenerator", &made, engine.type);
  const std::shared_ptr<void> generator(made,
                                        [](void* it) { status_of("curandDestroyGenerator", it); });
  call("curandSetStream", made, stream);
  if (status_of("curandSetGeneratorOrdering", made, ordering) != 0) return {};
  return stream_timer(stream, [generator, generate] { generate(generator.get()); });
}

Timer in_fastest_ordering(const Engine& engine, const Generate& generate, void* stream) {
  std::vector<Contender> orderings;
  for (const int ordering : kOrderings) {
    if (Timer timer = timer_for(engine, ordering, generate, stream))
      orderings.push_back({.timer = std::move(timer)});
  }
  const std::vector<Timing> timings = measure(orderings, 3);
  return orderings[std::ranges::min_element(timings, {}, &Timing::median) - timings.begin()].timer;
}

}  // namespace

bool has_curand() { return library() != nullptr; }

void enter_curand(std::string_view profile, std::string_view op, const Tensor& out, Arena& arena) {
  const Generate generate = generate_for(op, out);
  if (!generate || !has_curand()) return;
  for (const Engine& engine : kEngines) {
    if (profile == "portable") {
      arena.contenders.push_back(
          {engine.name, in_fastest_ordering(engine, generate, arena.stream())});
    } else if (profile == engine.profile) {
      // Only the default ordering gives the profile's bits.
      arena.contenders.push_back(
          {engine.name, timer_for(engine, kOrderings.front(), generate, arena.stream())});
    }
  }
}

}  // namespace rngcheck::bench
