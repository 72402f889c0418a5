// rngcheck/cuda.hpp in a build without CUDA.
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include "build_facts.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/error.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::cuda {
namespace {

std::string why() { return cat("no GPU: rngcheck was built without CUDA (", kWhyAbsent, ')'); }

[[noreturn]] void unavailable() { throw Unavailable(why()); }

}  // namespace

int device_count() { return 0; }
std::optional<std::string> why_unavailable() { return why(); }
void require_device(int) { unavailable(); }
std::string device_name(int) { unavailable(); }
GpuGeometry geometry(int) { unavailable(); }
size_t free_memory(int) { unavailable(); }
int architecture(int) { unavailable(); }
bool is_exclusive(int) { unavailable(); }
bool is_for_other_gpus(const void*, int) { unavailable(); }
Handle allocate(size_t, int) { unavailable(); }
Handle make_stream(int) { unavailable(); }
void copy(void*, const void*, size_t, void*) { unavailable(); }
void fill_bytes(void*, int, size_t, void*) { unavailable(); }
void delay(void*, std::chrono::milliseconds) { unavailable(); }
void synchronize(void*) { unavailable(); }
void synchronize_device(int) { unavailable(); }
bool is_capturing(void*) { unavailable(); }
Handle capture(void*, const std::function<void()>&) { unavailable(); }
void replay(const Handle&, void*) { unavailable(); }
double time_seconds(void*, const std::function<void()>&) { unavailable(); }

}  // namespace rngcheck::cuda
