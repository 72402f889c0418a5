#include "contracts/support/sha256.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

std::string sha256(std::span<const std::byte> bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  if (EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  std::string digits;
  for (const unsigned char byte : hash) digits += to_hex(byte, 1);
  return digits;
}

}  // namespace rngcheck::contracts
