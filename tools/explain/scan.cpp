#include "tools/explain/scan.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace rngcheck::explain {
namespace {

/// PyTorch's CPU normals come in groups of this many, and shorter calls are drawn in pairs.
constexpr int64_t kGroup = 16;

void append(Array& array, const Array& more) {
  array.operand.dtype = more.dtype();
  array.bytes.insert(array.bytes.end(), more.bytes.begin(), more.bytes.end());
}

/// Where a generator stands after a call from `start`.
uint64_t offset_after(const Origin& start, const Request& request) {
  const auto generator = generator_at(start);
  HostCall(*generator, request).finish();
  if (placing_of(*start.profile) == Placing::by_offset) return generator->offset();

  // A state without an offset shows its place by the words that come next.
  constexpr int64_t kMark = 4;
  const DType word = words_op(*start.profile)->dtype;
  const Bytes mark =
      HostCall(*generator, words_request(*start.profile, kMark)).part(0, kMark).bytes;
  Origin words = start;
  for (int64_t count = 1024;; count *= 4) {
    words.request = words_request(*start.profile, count);
    const Bytes drawn = head_of(words, count).bytes;
    const auto found = std::search(drawn.begin(), drawn.end(), mark.begin(), mark.end());
    if (found != drawn.end()) return start.offset + (found - drawn.begin()) / size_of(word);
  }
}

class Scanner {
 public:
  Scanner(const Origin& origin, const Array& data, uint64_t last_offset, bool may_scale)
      : origin_(origin), last_offset_(last_offset) {
    const Placing placing = placing_of(*origin.profile);
    if (placing == Placing::first_call_only) last_offset_ = 0;
    is_grouped_ = placing == Placing::by_words && origin.op().invariances.split_multiple == 0;
    // The last group replaces the end of the first, so only the last is whole.
    if (is_grouped_ && data.size() > kGroup && data.size() < 2 * kGroup) {
      anchor_ = data.size() - kGroup;
    }
    // Nor do the excerpts go on into a last group that is drawn apart.
    const bool is_ragged = is_grouped_ && data.size() >= 2 * kGroup && data.size() % kGroup != 0;
    const Array head = data.slice(0, std::min(kHead, data.size() - (is_ragged ? kGroup : 0)));

    excerpts_.push_back(Excerpt::exact(origin, head, anchor_, last_offset_));
    if (may_scale) excerpts_.push_back(Excerpt::scaled(head, anchor_, 0, last_offset_));
    // In 16 bits, a value that PyTorch folds from `high` to `low` often spoils one excerpt.
    if (may_scale && size_of(data.dtype()) == 2 && std::holds_alternative<Uniform>(origin.law())) {
      excerpts_.push_back(Excerpt::scaled(head, anchor_, excerpts_.back().length(), last_offset_));
    }
    scan_.is_complete = excerpts_.front().reaches(last_offset_);
    std::erase_if(excerpts_, [](const Excerpt& excerpt) { return !excerpt.reaches(0); });
    for (const Excerpt& excerpt : excerpts_) length_ = std::max(length_, excerpt.length());
  }

  Scan run() {
    const bool is_one_stream = is_grouped_ || origin_.op().invariances.split_multiple != 0;
    is_one_stream ? slide() : seek_each();
    return scan_;
  }

 private:
  static constexpr int64_t kHead = 4096;

  bool is_in_reach(uint64_t offset) const {
    return offset <= last_offset_ && std::ranges::any_of(excerpts_, [&](const Excerpt& excerpt) {
             return excerpt.reaches(offset);
           });
  }

  /// `least_offset` is quick to know, and `find_offset` gives the true one.
  void inspect(const Array& stream, int64_t at, uint64_t least_offset, const auto& find_offset) {
    for (const Excerpt& excerpt : excerpts_) {
      if (!excerpt.reaches(least_offset) || stream.size() - at < excerpt.length()) continue;
      const std::optional<Scaling> scaling = excerpt.match(stream, at);
      if (!scaling) continue;
      const std::optional<uint64_t> offset = find_offset();
      if (!offset || *offset > last_offset_) return;
      if (std::ranges::count(scan_.sightings, *offset, &Sighting::offset) > 0) return;
      scan_.sightings.push_back(
          {*offset, excerpt.is_scaled() ? scaling : std::nullopt, anchor_ + excerpt.length()});
      return;
    }
  }

  /// For a layout in which a later call is no continuation of an earlier one.
  void seek_each() {
    const auto generator = generator_at(origin_);
    const uint64_t multiple = std::max<uint64_t>(origin_.profile->offset_multiple, 1);
    Array stream;
    const auto is_ruled_out = [&](const Excerpt& excerpt) {
      return excerpt.fails_early(stream, 0);
    };
    for (uint64_t offset = 0; is_in_reach(offset);
         offset += offset < kLastOddOffset ? multiple : std::max<uint64_t>(multiple, 4)) {
      if (offset != 0) generator->seek(offset);
      HostCall call(*generator, origin_.request);
      stream.bytes.clear();
      do {
        append(stream, call.part(stream.size(), std::min(kPartMultiple, length_ - stream.size())));
      } while (stream.size() < length_ && !std::ranges::all_of(excerpts_, is_ruled_out));
      if (last_offset_ != 0) call.finish();
      inspect(stream, 0, offset, [&] { return offset; });
    }
  }

  /// For a stream in which calls follow on from each other. A call can start every `stride`
  /// elements, and also at each of the offsets that those elements span.
  void slide() {
    const bool in_pairs = is_grouped_ && origin_.request.n < kGroup;
    const int64_t grouped_stride = in_pairs ? 2 : kGroup;
    const int64_t stride = is_grouped_ ? grouped_stride : origin_.op().invariances.split_multiple;
    const uint64_t span = offset_after(origin_, sized(stride));
    const uint64_t multiple = std::max<uint64_t>(origin_.profile->offset_multiple, 1);
    // The polar method draws two words at a time, until it accepts them.
    const uint64_t least_span = stride == 2 && !is_grouped_ && multiple == 1 ? 2 : span;
    Origin start = origin_;
    for (; start.offset < least_span; start.offset += multiple) {
      slide_from(start, stride, least_span, in_pairs ? kGroup - 2 : kHead);
    }
  }

  void slide_from(const Origin& start, int64_t stride, uint64_t span, int64_t call_size) {
    const uint64_t lead = anchor_ == 0 ? 0 : offset_after(origin_, origin_.request) - span;
    const auto generator = generator_at(start);
    const Request request = sized(call_size);
    Array stream;
    int64_t at = 0;
    for (int64_t step = 0;; ++step, at += stride) {
      const uint64_t least_offset = std::max(start.offset + step * span, lead) - lead;
      if (!is_in_reach(least_offset)) return;
      while (stream.size() - at < length_) {
        stream.bytes.erase(stream.bytes.begin(),
                           stream.bytes.begin() + at * size_of(request.dtype));
        at = 0;
        HostCall call(*generator, request);
        append(stream, call.part(0, call_size));
        call.finish();
      }
      inspect(stream, at, least_offset, [&]() -> std::optional<uint64_t> {
        const uint64_t offset =
            is_grouped_ ? start.offset + step * span : offset_after(start, sized(step * stride));
        return offset < lead ? std::nullopt : std::optional(offset - lead);
      });
    }
  }

  Request sized(int64_t n) const {
    Request request = origin_.request;
    request.n = n;
    return request;
  }

  const Origin& origin_;
  uint64_t last_offset_;
  bool is_grouped_ = false;
  /// The element at which the excerpts start.
  int64_t anchor_ = 0;
  std::vector<Excerpt> excerpts_;
  int64_t length_ = 0;
  Scan scan_;
};

}  // namespace

Scan scan_offsets(const Origin& origin, const Array& data, uint64_t last_offset, bool may_scale) {
  return Scanner(origin, data, last_offset, may_scale).run();
}

}  // namespace rngcheck::explain
