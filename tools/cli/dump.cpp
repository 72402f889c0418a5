#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/run/runner.hpp"
#include "contracts/subjects/like.hpp"
#include "contracts/subjects/parts.hpp"
#include "contracts/support/files.hpp"
#include "impl/base/names.hpp"
#include "rngcheck/cuda.hpp"
#include "tools/cli/setting.hpp"
#include "tools/cli/spelling.hpp"

namespace rngcheck::cli {
namespace {

using namespace contracts;

constexpr int64_t kMostElements = INT64_MAX / 8;
constexpr size_t kMostStateBytes = 1 << 26;

/// NumPy's format 1.0. It has no bf16, which goes as its bits.
std::string npy_header(DType dtype, int64_t count) {
  constexpr size_t kAlignment = 64;
  const std::string_view magic("\x93NUMPY\x01\x00", 8);
  const char kind = dtype == DType::bf16 ? 'u' : to_text(dtype).front();
  std::string fields = cat("{'descr': '", size_of(dtype) == 1 ? '|' : '<', kind, size_of(dtype),
                           "', 'fortran_order': False, 'shape': (", count, ",), }");
  fields.append(kAlignment - 1 - (magic.size() + 2 + fields.size()) % kAlignment, ' ')
      .push_back('\n');
  return cat(magic, static_cast<char>(fields.size()), '\0', fields);
}

void write_as_text(OutputFile& out, DType dtype, std::span<const std::byte> bytes) {
  constexpr size_t kFlushAt = 1 << 16;
  const size_t width = size_of(dtype);
  std::string lines;
  for (size_t at = 0; at < bytes.size(); at += width) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], width);
    lines.append(element_text(dtype, bits)).push_back('\n');
    if (lines.size() > kFlushAt) out.write(std::exchange(lines, {}));
  }
  out.write(lines);
}

/// f32 if the op has it, else the one that comes first.
DType usual_dtype(const Profile& profile, const std::string& op) {
  std::vector<DType> dtypes;
  for (const OpInfo& info : profile.ops) {
    if (info.name == op) dtypes.push_back(info.dtype);
  }
  return std::ranges::count(dtypes, DType::f32) > 0 ? DType::f32 : dtypes.front();
}

Execution read_execution(const Arguments& arguments, const OpInfo& op) {
  const bool is_tuned = std::ranges::count(op.backends, Backend::cpu) > 0;
  Execution execution{parse_backend(arguments.text("backend", is_tuned ? "cpu" : "reference"))};
  if (arguments.has("threads"))
    execution.workers =
        static_cast<int>(parse_integer(arguments.text("threads"), "--threads", 1, 4096));
  return execution;
}

std::string read_format(const Arguments& arguments) {
  if (arguments.has("format")) return arguments.choice("format", {"text", "raw", "npy"});
  const std::string ending =
      detail::lower_case(std::filesystem::path(arguments.text("output")).extension().string());
  for (const char* other : {".npz", ".safetensors", ".pt", ".pth"}) {
    if (ending == other) refuse("dump writes no ", ending, " file; name it .npy, or give --format");
  }
  if (ending == ".npy") return "npy";
  return ending == ".raw" || ending == ".bin" ? "raw" : "text";
}

Part read_part(const Arguments& arguments, int64_t n) {
  const int64_t first = parse_integer(arguments.text("first", "0"), "--first", 0, n);
  return {first, parse_integer(arguments.text("count", cat(n - first)), "--count", 0, n - first)};
}

void position(ProfileGenerator& generator, const Arguments& arguments) {
  if (arguments.has("load-state")) {
    for (const char* option : {"seed", "offset", "subsequence"}) {
      if (arguments.has(option)) refuse("give --load-state or --", option, ", but not both");
    }
    const std::string bytes = read_file(arguments.text("load-state"), kMostStateBytes);
    return generator.restore(std::as_bytes(std::span(bytes)));
  }
  const uint64_t seed = parse_unsigned(arguments.required("seed"), "--seed");
  generator.seed(seed, parse_unsigned(arguments.text("subsequence", "0"), "--subsequence"));
  if (const uint64_t offset = parse_unsigned(arguments.text("offset", "0"), "--offset");
      offset != 0)
    generator.seek(offset);
}

int run(const Arguments& arguments) {
  const Profile& profile = find_profile(arguments.text("profile", "portable"));
  const std::string op = profile.op_named(arguments.required("op"));
  const DType dtype =
      arguments.has("dtype") ? parse_dtype(arguments.text("dtype")) : usual_dtype(profile, op);
  const Execution execution = read_execution(arguments, profile.op(op, dtype));
  const Setting setting = read_setting(arguments);
  const Request request{op, dtype, parse_integer(arguments.required("n"), "--n", 0, kMostElements),
                        setting.params};
  const Part part = read_part(arguments, request.n);
  const std::string format = read_format(arguments);
  require_geometry(profile, setting, command_spelling());
  const auto generator = profile.make_generator({setting.geometry});
  position(*generator, arguments);

  OutputFile out(arguments.text("output"));
  std::optional<OutputFile> state_file;
  if (arguments.has("save-state")) state_file.emplace(arguments.text("save-state"));
  // It waits for the first elements, so that a refused call writes nothing.
  std::string header = format == "npy" ? npy_header(dtype, part.count) : "";
  stream_part(*generator, request, part, execution, [&](std::span<const std::byte> bytes) {
    out.write(std::exchange(header, {}));
    if (format == "text") return write_as_text(out, dtype, bytes);
    out.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
  out.write(header);
  out.commit();
  if (state_file) {
    const Bytes saved = generator->save();
    state_file->write({reinterpret_cast<const char*>(saved.data()), saved.size()});
    state_file->commit();
  }
  if (profile.offset_multiple != 0)
    std::fputs(cat("offset_after=", generator->offset(), '\n').c_str(), stderr);
  return 0;
}

}  // namespace

Verb dump_verb() {
  const Options own = {
      {"profile", "P", "the stream (default portable); see `rngcheck list`"},
      {"op", "OP", "such as uniform, normal or dropout, which gets an input of ones"},
      {"dtype", "D", "default f32, or else the op's first"},
      {"n", "N", "the number of elements of the call"},
      {"seed", "S", "decimal or 0x hex"},
      {"offset", "O", "the offset before the call (default 0)"},
      {"subsequence", "Q", "default 0"},
      {"load-state", "FILE", "saved state to start from, instead of those three"},
      {"save-state", "FILE", "write the state after the call"},
      {"first", "I", "write only the call's elements from this one on"},
      {"count", "C", "and only this many"},
      {"param", "NAME=VALUE", "such as low=-1, std=0.02 or p=0.1", true},
      {"backend", "B", "reference, cpu or cuda (default: the fastest on the host)"},
      {"threads", "T", "at most this many CPU threads or CUDA thread blocks"},
      {"format", "FORMAT",
       "text, raw (little-endian) or npy (bf16 as u16); by default npy for -o FILE.npy, raw for "
       ".raw and .bin, else text"},
      {"output,o", "FILE", "default: standard output"}};
  return {
      .name = "dump",
      .usage = "--op OP --n N --seed S [OPTIONS]",
      .summary =
          "Write the output of one call of a profile, in bounded memory.\n"
          "If the state has an offset, offset_after=N goes to standard error.",
      .options = own + geometry_options(),
      .examples =
          "  rngcheck dump --op normal --n 8 --seed 42\n"
          "  rngcheck dump --profile torch-cuda --gpu a100 --op uniform --n 1000000 --seed 0 "
          "--count 4\n"
          "  rngcheck dump --op dropout --dtype bf16 --param p=0.1 --n 4096 --seed 1 -o x.npy\n",
      .run = run,
      .starts_children = false};
}

}  // namespace rngcheck::cli
