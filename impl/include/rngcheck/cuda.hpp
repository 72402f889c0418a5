// The little of the CUDA runtime that callers need, without its headers. In a build without CUDA
// there are no devices, and whatever needs one throws Unavailable.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rngcheck/device.hpp"

namespace rngcheck::cuda {

int device_count();
/// Why there is no GPU to run on; nothing if there is one.
std::optional<std::string> why_unavailable();
/// Throws Unavailable without a GPU, and refuses an index past the last.
void require_device(int device);

std::string device_name(int device);
GpuGeometry geometry(int device);
size_t free_memory(int device);
/// 90 for sm_90.
int architecture(int device);
/// Whether it is in exclusive-process mode.
bool is_exclusive(int device);
/// Whether a fat binary is known to have nothing that the device can run.
bool is_for_other_gpus(const void* fat_binary, int device);

using Handle = std::unique_ptr<void, void (*)(void*)>;

/// Device memory, aligned to 256 bytes.
Handle allocate(size_t bytes, int device);
/// A stream that does not synchronise with the default stream.
Handle make_stream(int device);

/// Queues a copy between any two of host and device memory.
void copy(void* to, const void* from, size_t bytes, void* stream);
void fill_bytes(void* to, int byte, size_t bytes, void* stream);
/// Holds back the stream's later work for `duration`.
void delay(void* stream, std::chrono::milliseconds duration);
void synchronize(void* stream);
void synchronize_device(int device);

bool is_capturing(void* stream);
/// Captures what `work` queues on `stream` as a graph. The capture ends even if `work` throws.
Handle capture(void* stream, const std::function<void()>& work);
void replay(const Handle& graph, void* stream);

/// The device time of what `work` queues on `stream`.
double time_seconds(void* stream, const std::function<void()>& work);

}  // namespace rngcheck::cuda
