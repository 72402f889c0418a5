#include "impl/base/state_bytes.hpp"
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

constexpr uint64_t kMagic = 0x43474E52;  // "RNGC"

}  // namespace

void StateWriter::header(std::string_view kind, uint16_t version) {
  number(kMagic, 4);
  number(version, 2);
  number(kind.size(), 2);
  for (const char letter : kind) number(static_cast<unsigned char>(letter), 1);
}

void StateWriter::number(uint64_t value, int bytes) {
  for (int i = 0; i < bytes; ++i) bytes_.push_back(static_cast<std::byte>(value >> (8 * i)));
}

uint16_t StateReader::header(uint16_t newest) {
  if (number(4) != kMagic) refuse("these bytes are no saved ", kind_, " state: no RNGC header");
  const auto version = static_cast<uint16_t>(number(2));
  bool same_kind = number(2) == kind_.size();
  for (const char letter : kind_) {
    same_kind = same_kind && number(1) == static_cast<unsigned char>(letter);
  }
  if (!same_kind) refuse("these bytes are another generator's state, not a ", kind_, " state");
  if (version < 1 || version > newest) {
    refuse("this ", kind_, " state has format version ", version, " and this build reads up to ",
           newest, "; use a newer rngcheck");
  }
  return version;
}

void StateReader::expect_remaining(size_t bytes) const {
  if (bytes_.size() - position_ != bytes) {
    refuse("a saved ", kind_, " state has ", position_ + bytes, " bytes, not ", bytes_.size(),
           "; pass all of what save returned");
  }
}

uint64_t StateReader::number(int bytes) {
  if (bytes_.size() - position_ < static_cast<size_t>(bytes)) {
    refuse("the saved ", kind_, " state is truncated at ", bytes_.size(),
           " bytes; pass all of what save returned");
  }
  uint64_t value = 0;
  for (int i = 0; i < bytes; ++i)
    value |= std::to_integer<uint64_t>(bytes_[position_++]) << (8 * i);
  return value;
}

}  // namespace rngcheck::detail
