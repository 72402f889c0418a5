#include "rngcheck/sequence_erase.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "property_tests/library/operator_support.hpp"

namespace rngcheck::testing {
namespace {

struct Batch {
  Integers values;
  std::vector<Integers> lod;
  Integers tokens;
  DType dtype = DType::i64;
  DType offset_dtype = DType::i64;
  DType token_dtype = DType::i64;
  int64_t shift = 0;
};

/// The survivors and the new offsets.
using Erased = std::pair<Integers, Integers>;

/// A batch's tensors on one back end.
struct Placed {
  Placed(const Batch& batch, Backend backend)
      : values(backend, batch.dtype, batch.values, batch.shift),
        tokens(backend, batch.token_dtype, batch.tokens),
        out(backend, batch.dtype, Integers(batch.values.size(), kDirt), batch.shift / 2),
        out_offsets(backend, batch.offset_dtype, Integers(batch.lod.back().size(), kDirt)) {
    for (const Integers& level : batch.lod) lod.emplace_back(backend, batch.offset_dtype, level);
  }

  EraseOperands operands() const {
    return {values.tensor(), tensors_of(lod), tokens.tensor(), out.tensor(), out_offsets.tensor()};
  }
  Erased outputs() const { return {out.elements(), out_offsets.elements()}; }

  GuardedTensor values, tokens, out, out_offsets;
  std::vector<GuardedTensor> lod;
};

Erased erased(const Batch& batch, Backend backend, int workers = 0) {
  const Placed placed(batch, backend);
  const int64_t kept = sequence_erase(placed.operands(), {backend, nullptr, workers});
  Erased found = placed.outputs();
  Integers& out = found.first;
  EXPECT_EQ(kept, found.second.back());
  EXPECT_EQ(std::count(out.begin() + kept, out.end(), kDirt), std::ssize(out) - kept);
  out.resize(kept);
  return found;
}

void expect_worked_examples(Backend backend) {
  const Integers values = {3, 3, 6, 0, 0, 2, 6, 1};
  const Integers offsets = {0, 3, 3, 5, 8};
  EXPECT_EQ(erased({values, {offsets}, {6, 0, 6}}, backend),
            (Erased{{3, 3, 2, 1}, {0, 2, 2, 2, 4}}));
  EXPECT_EQ(erased({values, {{0, 2}, {0, 1, 4}, offsets}, {3}}, backend),
            (Erased{{6, 0, 0, 2, 6, 1}, {0, 1, 1, 3, 6}}));
  EXPECT_EQ(erased({values, {offsets}, {}}, backend), (Erased{values, offsets}));
  EXPECT_EQ(erased({values, {offsets}, values}, backend), (Erased{{}, {0, 0, 0, 0, 0}}));
  EXPECT_EQ(erased({{}, {{0}}, {1}}, backend), (Erased{{}, {0}}));
  EXPECT_EQ(erased({{}, {{0, 0, 0}}, {}}, backend), (Erased{{}, {0, 0, 0}}));
  // Tokens and values compare as numbers, whatever their widths.
  EXPECT_EQ(erased({{-1, 5, 7}, {{0, 3}}, {-1, (1LL << 32) + 5}, DType::i32}, backend),
            (Erased{{5, 7}, {0, 2}}));
  EXPECT_EQ(
      erased({{UINT32_MAX, -1, INT64_MIN}, {{0, 3}}, {-1, 0}, DType::i64, DType::i32, DType::i32},
             backend),
      (Erased{{UINT32_MAX, INT64_MIN}, {0, 2}}));
}

/// Values and tokens are `low + step * i`, for i below `kinds`.
struct Vocabulary {
  int64_t low, step, kinds;
};

Batch random_batch(int64_t n, int64_t sequences, int64_t tokens, Vocabulary words, uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto draw = [&](int64_t count, Vocabulary from) {
    Integers drawn(count);
    for (int64_t& one : drawn) one = from.low + from.step * int64_t(engine() % from.kinds);
    return drawn;
  };
  Integers offsets = draw(sequences - 1, {0, 1, n + 1});
  offsets.insert(offsets.end(), {0, n});
  std::ranges::sort(offsets);
  return {draw(n, words), {offsets}, draw(tokens, words)};
}

void expect_same_as_reference(Backend backend) {
  for_all(100, [backend] {
    const Vocabulary words{*rc::gen::element<int64_t>(0, -20, (1 << 20) - 20, INT32_MIN),
                           *rc::gen::element<int64_t>(1, 1, 4096, 1LL << 32), *between(1, 600)};
    const int64_t n = *edgy_size(40000);
    const int64_t sequences = 1 + *edgy_size(600);
    const int64_t tokens = *edgy_size(600);
    Batch batch = random_batch(n, sequences, tokens, words, *edgy_u64());
    for (DType* dtype : {&batch.dtype, &batch.offset_dtype, &batch.token_dtype}) {
      *dtype = *rc::gen::element(DType::i32, DType::i64);
    }
    batch.shift = *between(0, 3);
    RC_ASSERT(erased(batch, backend, *between(0, 3)) == erased(batch, Backend::reference));
  });
  // 10^5 tokens; one long sequence, then tens of thousands that are short or empty.
  for (const int64_t step : {1, 1000003}) {
    Batch batch = random_batch(1 << 19, 40000, 100000, {0, step, 300000}, 1);
    for (int64_t& offset : std::span(batch.lod[0]).subspan(1)) offset = (15 << 15) + offset / 16;
    EXPECT_TRUE(erased(batch, backend) == erased(batch, Backend::reference)) << "step " << step;
  }
}

void expect_bad_offsets_refused(Backend backend) {
  const auto expect = [backend](const std::vector<Integers>& lod, const std::string& words) {
    const Placed placed({{1, 2, 3, 4, 5}, lod, {2}}, backend);
    const Erased before = placed.outputs();
    RNGCHECK_EXPECT_REFUSED(sequence_erase(placed.operands(), {backend}), words);
    EXPECT_EQ(placed.outputs(), before) << words;
  };
  expect({{1, 5}}, "lod[0][0] is 1; offsets must start at 0");
  expect({{-1, 5}}, "lod[0][0] is -1; offsets must start at 0");
  expect({{0, 4, 3, 2, 5}}, "lod[0][2] is 3 after 4; offsets must not go down");
  expect({{0, INT64_MIN, 5}}, "lod[0][1] is -9223372036854775808 after 0;");
  expect({{0, 2, 4}}, "lod[0][2] is 4; this level must end at 5, the number of values");
  expect({{0, 2, 6}}, "lod[0][2] is 6; this level must end at 5");
  expect({{0, 1LL << 40, 5}}, "lod[0][1] is 1099511627776; this level must end at 5");
  expect({{0}}, "lod[0][0] is 0; this level must end at 5");
  expect({{0, 3}, {1, 2, 5}}, "lod[0][1] is 3; this level must end at 2, the number of sequences");
  expect({{0, 2}, {1, 2, 5}}, "lod[1][0] is 1;");
  expect({{0, 0}, {}}, "lod[1] is empty");
}

void expect_bad_operands_refused(Backend backend) {
  const Placed placed({{1, 2, 3, 4}, {{0, 1, 4}}, {2}}, backend);
  using Given = EraseOperands;
  const auto expect = [&](const std::string& words, const std::function<void(Given&)>& spoil) {
    Given given = placed.operands();
    spoil(given);
    RNGCHECK_EXPECT_REFUSED(sequence_erase(given, {backend}), words);
  };
  expect("at least one level", [](Given& g) { g.lod.clear(); });
  expect("values must be i32 or i64, not f64", [](Given& g) { g.values.dtype = DType::f64; });
  expect("out is i32 but values is i64", [](Given& g) { g.out.dtype = DType::i32; });
  expect("out has shape [3] but values has [4]", [](Given& g) { g.out.shape[0] = 3; });
  expect("out_offsets has shape [2] but lod[0]", [](Given& g) { g.out_offsets.shape[0] = 2; });
  expect("values is not dense", [](Given& g) { g.values.strides[0] = 2; });
  expect("out overlaps values", [](Given& g) { g.out = g.values; });
  expect("tokens is on cuda:5", [](Given& g) { g.tokens.device = Device::cuda(5); });
}

TEST(SequenceErase, GivesWorkedExamples) { on_host_back_ends(expect_worked_examples); }
TEST(SequenceErase, ThreadsAgreeWithTheReference) { expect_same_as_reference(Backend::cpu); }
TEST(SequenceErase, RefusesBadOffsets) { on_host_back_ends(expect_bad_offsets_refused); }
TEST(SequenceErase, RefusesBadTensors) { on_host_back_ends(expect_bad_operands_refused); }

TEST(SequenceErase, GpuRefusesBadInputAndThenAgreesWithTheReference) {
  RNGCHECK_NEEDS_GPU();
  expect_bad_offsets_refused(Backend::cuda);
  expect_bad_operands_refused(Backend::cuda);
  expect_worked_examples(Backend::cuda);
  expect_same_as_reference(Backend::cuda);
  const Batch large = random_batch(3000000, 1000, 100, {0, 1, 1000}, 2);
  EXPECT_TRUE(erased(large, Backend::cuda) == erased(large, Backend::cpu))
      << "more tiles than blocks";
}

TEST(SequenceErase, GpuGraphReadsTheTokensAndOffsetsOfEachReplay) {
  RNGCHECK_NEEDS_GPU();
  const Placed placed({{1, -2, 3, 4}, {{0, 5, 4}}, {1, -2}}, Backend::cuda);
  const Placed later({{}, {{0, 2, 4}}, {3, 9}}, Backend::cuda);
  std::unique_ptr<PreparedOperator> prepared;
  const cuda::Handle owner = cuda::make_stream(0);
  void* const stream = owner.get();
  const cuda::Handle graph = cuda::capture(stream, [&] {
    prepared = prepare_sequence_erase(placed.operands());
    prepared->run({.stream = stream});
  });
  cuda::replay(graph, stream);
  overwrite_on_device(placed.lod[0], later.lod[0], stream);
  cuda::replay(graph, stream);
  RNGCHECK_EXPECT_REFUSED(prepared->check(stream), "lod[0][1] is 5;");
  EXPECT_EQ(placed.outputs(), (Erased{{3, 4, kDirt, kDirt}, {0, 0, 2}}));
  overwrite_on_device(placed.tokens, later.tokens, stream);
  cuda::replay(graph, stream);
  prepared->check(stream);
  EXPECT_EQ(placed.outputs(), (Erased{{1, -2, 4, kDirt}, {0, 2, 3}}));
}

}  // namespace
}  // namespace rngcheck::testing
