// Written by tools/maintenance/fit_polynomials.py.
// docs/portable.md says what each table is for.
#pragma once

#include <array>

namespace rngcheck::detail {

/// Coefficients, lowest power first.
template <class Real>
struct Polynomials;

// clang-format off
template <>
struct Polynomials<float> {
  static constexpr std::array<float, 9> kLog = {
      0x1p+0F, -0x1.fffffap-2F, 0x1.5556f4p-2F,
      -0x1.00049ap-2F, 0x1.98d2cp-3F, -0x1.535d3ap-3F,
      0x1.31852ep-3F, -0x1.25045ep-3F, 0x1.65c6cap-4F};
  static constexpr std::array<float, 8> kRadiusLog = {
      0x1p+0F, -0x1.00006cp-1F, 0x1.5558f4p-2F,
      -0x1.ff6928p-3F, 0x1.97b166p-3F, -0x1.61241cp-3F,
      0x1.4b606ap-3F, -0x1.9cf9cp-4F};
  static constexpr std::array<float, 5> kSine = {
      0x1.921fb4p+0F, -0x1.4abbb6p-1F, 0x1.46676ep-4F,
      -0x1.3232fap-8F, 0x1.3c4b2ep-13F};
  static constexpr std::array<float, 5> kCosine = {
      0x1p+0F, -0x1.3bd3bp+0F, 0x1.03bdaap-2F,
      -0x1.55041cp-6F, 0x1.c2b9b2p-11F};
};

template <>
struct Polynomials<double> {
  static constexpr std::array<double, 21> kLog = {
      0x1p+0, -0x1.0000000000003p-1, 0x1.555555555551ep-2,
      -0x1.fffffffffdcb9p-3, 0x1.99999999a1181p-3, -0x1.55555556f1971p-3,
      0x1.249249227a2c6p-3, -0x1.fffffef04f527p-4, 0x1.c71c71bee2ce3p-4,
      -0x1.9999c9bdcb32p-4, 0x1.745d488389bebp-4, -0x1.555069f08c34cp-4,
      0x1.3b0a8657baf0bp-4, -0x1.24dc856674323p-4, 0x1.11db0fdb95d83p-4,
      -0x1.fb7142cb4eb72p-5, 0x1.cf95dbc8740f8p-5, -0x1.d12759c05918fp-5,
      0x1.0b7259bfc0b9cp-4, -0x1.ec01a29aed0efp-5, 0x1.acd1d2572235ap-6};
  static constexpr std::array<double, 20> kRadiusLog = {
      0x1p+0, -0x1.ffffffffffffbp-2, 0x1.55555555551a6p-2,
      -0x1.00000000008b4p-2, 0x1.9999999a32c0ap-3, -0x1.5555555532197p-3,
      0x1.249248e05e4ccp-3, -0x1.ffffff8b15aefp-4, 0x1.c71c8f0d10b9dp-4,
      -0x1.9999ca6891814p-4, 0x1.7459acd24c5ap-4, -0x1.554d246f7cb4p-4,
      0x1.3b4c57c451112p-4, -0x1.2548c115d50e9p-4, 0x1.0f3897c8a5798p-4,
      -0x1.eee3ca89c5284p-5, 0x1.e95a61af20945p-5, -0x1.15ff1ea7ab86ap-4,
      0x1.0312c53ab66cfp-4, -0x1.cfaa6a7895fefp-6};
  static constexpr std::array<double, 9> kSine = {
      0x1.921fb54442d18p+0, -0x1.4abbce625be51p-1, 0x1.466bc6775a9f7p-4,
      -0x1.32d2cce624835p-8, 0x1.50783483f4cd3p-13, -0x1.e3074d5625d79p-19,
      0x1.e8f33b00567dp-25, -0x1.6f747743823ccp-31, 0x1.9c874489999f3p-38};
  static constexpr std::array<double, 9> kCosine = {
      0x1p+0, -0x1.3bd3cc9be45dcp+0, 0x1.03c1f081b59c8p-2,
      -0x1.55d3c7e3c1161p-6, 0x1.e1f50681cafccp-11, -0x1.a6d1efeb53b09p-16,
      0x1.f9d25db84dae2p-22, -0x1.b696d43ee67f8p-28, 0x1.168d5c1734ee3p-34};
};

/// Where the pieces of kQuantile meet, in sqrt(w).
inline constexpr std::array<double, 5> kQuantileEnds = {0.0, 2.5, 4.5, 10.0, 23.0};
inline constexpr std::array<std::array<double, 24>, 4> kQuantile = {{
    {
      0x1.2b57ec65a8009p+1, 0x1.5bc94440cc7eap-2, -0x1.179b25740607cp-7,
      -0x1.12994fbb8354ep-10, 0x1.14e8fc429ea96p-12, -0x1.496276034d77ep-16,
      -0x1.032ee3b8736f1p-19, 0x1.4186bea1d8f44p-21, -0x1.6125a6412fda1p-25,
      -0x1.8faf5ca5d1feap-28, 0x1.98a5813380acep-30, -0x1.50c0eb7b29e34p-34,
      -0x1.42daeb192a66ep-36, 0x1.05c374eddd414p-38, -0x1.027cf9edef8dep-43,
      -0x1.fd64d8d1926c5p-45, 0x1.5004097bb5674p-47, -0x1.1790b877d46d9p-54,
      -0x1.a80d0668e6c18p-53, 0x1.9b22a2158bdeep-56, 0x1.ddad14082349p-60,
      -0x1.2a7bf27019228p-61, -0x1.af385e195ad3ap-70, 0x1.68b746bc9a73ep-68},
    {
      0x1.2de4c9d7390d8p+2, 0x1.6cb4db07ed8e2p+0, 0x1.2fb4c8b108391p-8,
      -0x1.7e701f1775719p-9, 0x1.955fdcac8d868p-10, -0x1.f815293c8c634p-11,
      0x1.3f65c70ee3c77p-11, -0x1.4dc988f08e9b1p-12, 0x1.d12e9ce5b1e58p-14,
      -0x1.0424256c57fe9p-17, -0x1.3d983dc18e694p-16, 0x1.be8778f68adc3p-17,
      -0x1.1017e30d63bc5p-18, -0x1.c7126221be233p-23, 0x1.b6727f500e7e4p-21,
      -0x1.98706de133ffbp-22, 0x1.09ffb77ff6f6ap-24, 0x1.b7aaa13312956p-26,
      -0x1.790ac357e9bb9p-26, 0x1.02909e50d8496p-27, -0x1.95e8b505120f7p-33,
      -0x1.1ffe2519a81b2p-30, 0x1.61d867d89e2e1p-32, -0x1.6ba8dcd0463aap-39},
    {
      0x1.42440f29703afp+3, 0x1.6d0ef171c82bbp+0, -0x1.771b604068c76p-11,
      0x1.0eeb6944b52ecp-16, 0x1.97e5f64a48943p-18, -0x1.cc04cf0d0b3b7p-20,
      0x1.6275eba509f98p-22, -0x1.dcf5c0c7d91bp-25, 0x1.2ad4df513bd8ep-27,
      -0x1.65e5c38514678p-30, 0x1.a0cb81f85a0acp-33, -0x1.dbdd65759c309p-36,
      0x1.decf9b56e945dp-39, -0x1.a6fa3abb74e69p-42, 0x1.694e9d12a7cffp-43,
      -0x1.7d2d00402558dp-45, -0x1.419716168470ap-46, 0x1.9f5c85323d87bp-48,
      0x1.6a24309810bcap-49, -0x1.8ff009531fc34p-51, -0x1.c0f54b5f1ce82p-53,
      0x1.c91a05e4cb916p-55, 0x1.12b87680cd6fbp-57, -0x1.10d7b08c4cfa7p-59},
    {
      0x1.7382b4fd3437ap+4, 0x1.6b2993285d354p+0, -0x1.8a1ad0e20de75p-13,
      0x1.1491b3dfe19e3p-17, -0x1.7f2b7e8b91931p-22, 0x1.fa0c51faf7364p-27,
      -0x1.2bccc527ce2e5p-31, 0x1.099797310a012p-36, 0x1.1414253419fb8p-45,
      -0x1.d752fa44996f1p-45, 0x1.a87529c37ba33p-48, -0x1.22cc7cdd45d39p-51,
      0x1.63cc1fe9fdbcdp-55, -0x1.9939297451a81p-59, 0x1.c834987b52c7bp-63,
      -0x1.efaf702df7dd2p-67, 0x1.ee74b7a3db6c9p-71, -0x1.e8a1efd7b7e15p-75,
      0x1.5a1deb46d064bp-78, -0x1.98d6d4c052e25p-82, 0x1.c55fc0f921c81p-90,
      0x1.b125cb4f21f46p-92, 0x1.8aa008fafc335p-93, -0x1.cf8284693a9a4p-97}}};
// clang-format on

}  // namespace rngcheck::detail
