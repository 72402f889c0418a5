#include "tools/explain/tensor_file.hpp"

#include <zip.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <ios>
#include <istream>
#include <limits>
#include <map>
#include <memory>
#include <streambuf>
#include <string>
#include <utility>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "rngcheck/text.hpp"
#include "tools/explain/npy.hpp"
#include "tools/explain/safetensors.hpp"

namespace rngcheck::explain {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHowToConvert =
    "it is a pickle, as from torch.save, which only Python can open. Convert it with "
    "numpy.save('x.npy', torch.load(FILE, map_location='cpu').numpy(force=True)), after .float() "
    "for bf16 and [NAME] for a state dict; or give the tensor to rngcheck.explain in Python";

template <class Entry>
const std::pair<const std::string, Entry>& choose(const std::map<std::string, Entry>& entries,
                                                  const std::string& key) {
  constexpr size_t kMostListed = 20;
  if (entries.empty()) refuse("it holds no array");
  if (key.empty() && entries.size() == 1) return *entries.begin();
  if (entries.contains(key)) return *entries.find(key);
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(shortened(entry.first));
  if (!key.empty()) refuse_unknown("array", key, names);
  names.resize(std::min(names.size(), kMostListed));
  refuse("it holds ", entries.size(), " arrays; choose one with --key: ", join(names),
         names.size() < entries.size() ? ", ..." : "");
}

/// One member of a zip archive, as it is inflated.
class Member final : public std::streambuf {
 public:
  Member(zip_t* archive, zip_uint64_t index)
      : file_(zip_fopen_index(archive, index, 0), zip_fclose) {
    if (!file_) refuse(zip_strerror(archive));
  }

 private:
  int_type underflow() override {
    const zip_int64_t count = zip_fread(file_.get(), buffer_.data(), buffer_.size());
    if (count < 0) refuse("it is damaged: ", zip_file_strerror(file_.get()));
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::array<char, 1 << 16> buffer_{};
};

Exhibit read_npz(const fs::path& path, const std::string& key) {
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) refuse("it is a damaged or truncated zip archive");
  std::map<std::string, zip_uint64_t> members;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* const given = zip_get_name(archive.get(), i, 0);
    const std::string name = given != nullptr ? given : "";
    if (name.ends_with("data.pkl")) refuse(kHowToConvert);
    if (name.ends_with(".npy")) members.emplace(name.substr(0, name.size() - 4), i);
  }
  const auto& [name, index] = choose(members, key);
  Member member(archive.get(), index);
  std::istream stream(&member);
  stream.exceptions(std::ios::badbit);
  NpyFile file = read_npy(stream);
  stream.ignore(std::numeric_limits<std::streamsize>::max());  // libzip checks the CRC at the end.
  return {cat(path.string(), '[', name, ']'), std::move(file.array), file.fortran_order};
}

Exhibit read_any(const fs::path& path, const std::string& key) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream || fs::is_directory(path)) refuse(std::strerror(stream ? EISDIR : errno));
  // A pipe cannot be looked into first, and only .npy needs no seeking.
  std::string start(fs::is_regular_file(path) ? 9 : 0, '\xFF');
  if (!start.empty()) std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  // A safetensors file starts with a length, whose first bytes may be any other's signature.
  if (start.ends_with(std::string_view("\0\0\0\0{", 5))) {
    const std::map<std::string, StoredTensor> tensors = read_safetensors_header(stream);
    const auto& [name, stored] = choose(tensors, key);
    return {cat(path.string(), '[', name, ']'), read_tensor(stream, stored)};
  }
  if (start.starts_with("PK")) return read_npz(path, key);
  if (start.starts_with('\x80') && start[1] >= 2 && start[1] <= 5) refuse(kHowToConvert);
  NpyFile file = read_npy(stream);
  return {path.string(), std::move(file.array), file.fortran_order};
}

}  // namespace

Exhibit read_exhibit(const fs::path& path, const std::string& key) {
  try {
    return read_any(path, key);
  } catch (const InvalidArgument& error) {
    refuse(contracts::printable(cat("cannot read ", path.string(), ": ", error.what())));
  }
}

}  // namespace rngcheck::explain
