#include "property_tests/release/fixtures.hpp"

#include <openssl/sha.h>

#include <array>
#include <fstream>
#include <ios>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "property_tests/support/expectations.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

/// The frozen tests take any value of the variable, even 0, to require a GPU.
class RequiredGpu final : public ::testing::Environment {
  void SetUp() override {
    if (!gpu_is_required()) unsetenv("RNGCHECK_REQUIRE_GPU");
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] const auto* const registered =
    ::testing::AddGlobalTestEnvironment(new RequiredGpu);

}  // namespace

std::string fixture(const std::string& name) {
  return source_path("property_tests/release/0.1.0/" + name);
}

std::string built_kernel(const std::string& stem) {
  return std::filesystem::path(rngcheck_binary()).replace_filename("0.1.0") / (stem + ".so");
}

std::string contents_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<Words> rows_of(const std::string& name) {
  std::vector<Words> rows;
  for (const std::string& line : split(contents_of(fixture(name)), '\n')) {
    Words words = split(line.substr(0, line.find('#')), ' ');
    std::erase(words, "");
    if (!words.empty()) rows.push_back(words);
  }
  return rows;
}

std::string sha256_of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), hash.data());
  std::string digits;
  for (const unsigned char byte : hash) digits += to_hex(byte, 1);
  return digits;
}

}  // namespace rngcheck::testing
