#include "rngcheck/multiplex.hpp"
#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "impl/shared/divider.hpp"
#include "property_tests/library/operator_support.hpp"

namespace rngcheck::testing {
namespace {

struct Problem {
  Integers shape;
  std::vector<Integers> candidates;
  Integers ids;
  Integers out_grad;
  DType dtype = DType::i32;
  DType id_dtype = DType::i32;
  /// Of the last candidate and its gradient, and of the output and its gradient.
  int64_t branch_shift = 0;
  int64_t merged_shift = 0;
};

struct Answer {
  Integers out;
  std::vector<Integers> grads;

  bool operator==(const Answer&) const = default;
};

/// A problem's tensors on one back end.
struct Bound {
  Bound(const Problem& problem, Backend where)
      : backend(where),
        ids(where, problem.id_dtype, problem.ids),
        out(where, problem.dtype, Integers(problem.out_grad.size(), kDirt), problem.shape,
            problem.merged_shift),
        out_grad(where, problem.dtype, problem.out_grad, problem.shape, problem.merged_shift) {
    for (const Integers& candidate : problem.candidates) {
      const int64_t shift = &candidate == &problem.candidates.back() ? problem.branch_shift : 0;
      candidates.emplace_back(where, problem.dtype, candidate, problem.shape, shift);
      grads.emplace_back(where, problem.dtype, Integers(candidate.size(), kDirt), problem.shape,
                         shift);
    }
  }

  void forward(int workers = 0) const {
    multiplex(tensors_of(candidates), ids.tensor(), out.tensor(), {backend, nullptr, workers});
  }
  void backward(int workers = 0) const {
    multiplex_grad(out_grad.tensor(), ids.tensor(), tensors_of(grads), {backend, nullptr, workers});
  }
  Answer answer() const {
    Answer found{out.elements()};
    for (const GuardedTensor& grad : grads) found.grads.push_back(grad.elements());
    return found;
  }

  Backend backend;
  GuardedTensor ids, out, out_grad;
  std::vector<GuardedTensor> candidates, grads;
};

Answer solve(const Problem& problem, Backend backend, int workers = 0) {
  const Bound bound(problem, backend);
  bound.forward(workers);
  bound.backward(workers);
  return bound.answer();
}

/// Element i of candidate j is 100 j + i + 1, and that of the output's gradient is -(i + 1).
Problem numbered(const Integers& shape, int64_t candidates, const Integers& ids) {
  Problem problem{shape, std::vector<Integers>(candidates), ids};
  for (int64_t i = 0; i < element_count(shape); ++i) {
    for (int64_t j = 0; j < candidates; ++j) problem.candidates[j].push_back(100 * j + i + 1);
    problem.out_grad.push_back(-(i + 1));
  }
  return problem;
}

Integers scattered_ids(int64_t rows, int64_t candidates) {
  Integers ids(rows);
  for (int64_t row = 0; row < rows; ++row) ids[row] = (row * row + 7 * row / 3 + 1) % candidates;
  return ids;
}

void expect_known_answers(Backend backend) {
  EXPECT_EQ(solve(numbered({3}, 3, {2, 0, 2}), backend),
            (Answer{{201, 2, 203}, {{0, -2, 0}, {0, 0, 0}, {-1, 0, -3}}}));
  EXPECT_EQ(solve(numbered({0, 4}, 2, {}), backend), (Answer{{}, {{}, {}}}));
  EXPECT_EQ(solve(numbered({2, 0}, 2, {1, 0}), backend), (Answer{{}, {{}, {}}}));
  // What paddle.multiplex and its backward pass gave in PaddlePaddle 3.3.1, in f32 and in f64.
  EXPECT_EQ(solve(numbered({4, 2}, 4, {3, 0, 3, 1}), backend),
            (Answer{{301, 302, 3, 4, 305, 306, 107, 108},
                    {{0, 0, -3, -4, 0, 0, 0, 0},
                     {0, 0, 0, 0, 0, 0, -7, -8},
                     {0, 0, 0, 0, 0, 0, 0, 0},
                     {-1, -2, 0, 0, -5, -6, 0, 0}}}));
  EXPECT_EQ(solve(numbered({3, 2, 2}, 2, {1, 1, 0}), backend),
            (Answer{{101, 102, 103, 104, 105, 106, 107, 108, 9, 10, 11, 12},
                    {{0, 0, 0, 0, 0, 0, 0, 0, -9, -10, -11, -12},
                     {-1, -2, -3, -4, -5, -6, -7, -8, 0, 0, 0, 0}}}));
}

void expect_agreement(Backend backend) {
  for_all(80, [backend] {
    const int64_t rows = *edgy_size(300);
    const int64_t count = *between(1, 35);
    Problem problem = numbered({rows, *edgy_size(60000 / (rows + 1) / count)}, count,
                               *rc::gen::container<Integers>(rows, between(0, count - 1)));
    problem.dtype = *rc::gen::element(DType::u8, DType::f16, DType::bf16, DType::f32, DType::f64,
                                      DType::i32, DType::i64);
    problem.id_dtype = *rc::gen::element(DType::i32, DType::i64);
    problem.branch_shift = *rc::gen::element(0, 0, 1, 2, 4);
    problem.merged_shift = *rc::gen::element(0, 0, 1, 2, 4);
    RC_ASSERT(solve(problem, backend, *between(0, 3)) == solve(problem, Backend::reference));
  });
  // Rows of 4 bytes, of 4 KB, one huge row, rows that straddle chunks, thousands of candidates.
  for (const auto& [rows, length, count] : {std::array<int64_t, 3>{70001, 1, 3},
                                            {70, 1024, 2},
                                            {1, 100003, 2},
                                            {9, 7778, 2},
                                            {60, 1, 3001}}) {
    const Problem problem = numbered({rows, length}, count, scattered_ids(rows, count));
    EXPECT_TRUE(solve(problem, backend, 3) == solve(problem, Backend::reference))
        << rows << " rows of " << length << ", " << count << " candidates";
  }
}

void expect_bad_ids_refused(Backend backend) {
  const auto expect = [backend](const Problem& problem, const std::string& words) {
    const Bound bound(problem, backend);
    const Answer before = bound.answer();
    RNGCHECK_EXPECT_REFUSED(bound.forward(), words);
    RNGCHECK_EXPECT_REFUSED(bound.backward(), words);
    const Answer after = bound.answer();
    EXPECT_TRUE(backend == Backend::cuda || after == before) << words;
  };
  expect(numbered({3, 2}, 2, {0, 2, 1}), "ids[1] is 2; it must name a candidate from 0 to 1");
  expect(numbered({3, 2}, 2, {0, 1, -1}), "ids[2] is -1;");
  expect(numbered({3, 0}, 2, {0, 5, 6}), "ids[1] is 5;");
  Problem wide = numbered({2, 2}, 2, {1LL << 32, INT64_MIN});
  wide.id_dtype = DType::i64;
  expect(wide, "ids[0] is 4294967296;");
  Problem many = numbered({50000}, 2, Integers(50000));
  std::iota(many.ids.begin() + 4321, many.ids.end(), 9);
  expect(many, "ids[4321] is 9;");
}

void expect_bad_tensors_refused(Backend backend) {
  const Bound bound(numbered({4, 2}, 3, {0, 1, 2, 0}), backend);
  struct Arguments {
    std::vector<Tensor> branches;
    Tensor ids, merged;
  };
  const auto expect = [&](const std::string& words, const std::function<void(Arguments&)>& spoil) {
    Arguments given{tensors_of(bound.grads), bound.ids.tensor(), bound.out.tensor()};
    spoil(given);
    RNGCHECK_EXPECT_REFUSED(multiplex(given.branches, given.ids, given.merged, {backend}), words);
    RNGCHECK_EXPECT_REFUSED(multiplex_grad(given.merged, given.ids, given.branches, {backend}),
                            words);
  };
  expect("at least one candidate", [](Arguments& a) { a.branches.clear(); });
  expect("2 has shape [3, 2] but", [](Arguments& a) { a.branches[2].shape[0] = 3; });
  expect("1 is f32 but", [](Arguments& a) { a.branches[1].dtype = DType::f32; });
  expect("1 is on cuda:5 but", [](Arguments& a) { a.branches[1].device = Device::cuda(5); });
  expect("is not dense: its strides are [1, 4]", [](Arguments& a) { a.merged.strides = {1, 4}; });
  expect("has shape [2, 2] but", [](Arguments& a) { a.merged.shape[0] = 2; });
  expect("overlaps", [](Arguments& a) { a.merged.data = a.branches[1].data; });
  expect("no data", [](Arguments& a) { a.branches[0].data = nullptr; });
  expect("ids must be i32 or i64, not f32", [](Arguments& a) { a.ids.dtype = DType::f32; });
  expect("3 ids for 4 rows", [](Arguments& a) { a.ids.shape[0] = 3; });
  expect("[count, 1], not [2, 2]", [](Arguments& a) {
    a.ids = Tensor::dense(a.ids.data, DType::i32, Integers{2, 2}, a.ids.device);
  });
  expect("is a scalar", [](Arguments& a) {
    a.branches.resize(1);
    a.branches[0].rank = a.merged.rank = 0;
  });
  // One tensor may be several candidates, but not several gradients.
  const std::vector<Tensor> same(3, bound.candidates[0].tensor());
  RNGCHECK_EXPECT_REFUSED(multiplex_grad(bound.out.tensor(), bound.ids.tensor(), same, {backend}),
                          "candidate gradient 1 overlaps candidate gradient 0");
  EXPECT_EQ(bound.out.elements(), Integers(8, kDirt));
  multiplex(same, bound.ids.tensor(), bound.out.tensor(), {backend});
  EXPECT_EQ(bound.out.elements(), bound.candidates[0].elements());
}

TEST(Multiplex, GivesKnownAnswers) { on_host_back_ends(expect_known_answers); }
TEST(Multiplex, ThreadsAgreeWithTheReference) { expect_agreement(Backend::cpu); }
TEST(Multiplex, RefusesBadIds) { on_host_back_ends(expect_bad_ids_refused); }
TEST(Multiplex, RefusesBadTensors) { on_host_back_ends(expect_bad_tensors_refused); }

TEST(Multiplex, FindsTheRowOfAnyUnitWithoutDividing) {
  for_all(2000, [] {
    const uint64_t divisor = std::max<uint64_t>((*edgy_u64() & INT64_MAX) >> *between(0, 62), 1);
    const uint64_t number = *edgy_u64() & INT64_MAX;
    const uint64_t multiple = number - number % divisor;
    for (const uint64_t near : {number, multiple, multiple - (multiple > 0 ? 1 : 0)}) {
      RC_ASSERT(detail::Divider(divisor).quotient(near) == near / divisor);
    }
  });
}

TEST(Multiplex, GpuRefusesBadInputAndThenAgreesWithTheReference) {
  RNGCHECK_NEEDS_GPU();
  expect_bad_ids_refused(Backend::cuda);
  expect_bad_tensors_refused(Backend::cuda);
  expect_known_answers(Backend::cuda);
  expect_agreement(Backend::cuda);
}

TEST(Multiplex, GpuGraphReadsTheIdsOfEachReplay) {
  RNGCHECK_NEEDS_GPU();
  const Problem problem = numbered({3, 2}, 3, {2, 0, 1});
  const Bound bound(numbered({3, 2}, 3, {0, 0, 0}), Backend::cuda);
  const GuardedTensor bad(Backend::cuda, DType::i32, {0, 3, 0});
  const GuardedTensor good(Backend::cuda, DType::i32, problem.ids);
  const auto forward =
      prepare_multiplex(tensors_of(bound.candidates), bound.ids.tensor(), bound.out.tensor());
  const auto backward =
      prepare_multiplex_grad(bound.out_grad.tensor(), bound.ids.tensor(), tensors_of(bound.grads));
  const cuda::Handle owner = cuda::make_stream(0);
  void* const stream = owner.get();
  const cuda::Handle graph = cuda::capture(stream, [&] {
    RNGCHECK_EXPECT_REFUSED(multiplex(tensors_of(bound.candidates), bound.ids.tensor(),
                                      bound.out.tensor(), {.stream = stream}),
                            "cannot be captured");
    forward->run({.stream = stream});
    backward->run({.stream = stream});
  });
  for (const GuardedTensor* ids : {&bad, &good}) {
    overwrite_on_device(bound.ids, *ids, stream);
    cuda::replay(graph, stream);
  }
  for (PreparedOperator* op : {forward.get(), backward.get()}) {
    RNGCHECK_EXPECT_REFUSED(op->check(stream), "ids[1] is 3;");
    EXPECT_NO_THROW(op->check(stream));
  }
  EXPECT_EQ(bound.answer(), solve(problem, Backend::reference));
}

}  // namespace
}  // namespace rngcheck::testing
