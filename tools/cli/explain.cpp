#include <algorithm>
#include <vector>
#include "tools/cli/setting.hpp"
#include "tools/explain/explanation.hpp"
#include "tools/explain/tensor_file.hpp"

namespace rngcheck::cli {
namespace {

using namespace explain;

Inquiry read_inquiry(const Arguments& arguments) {
  Inquiry inquiry{.params = read_setting(arguments).params};
  if (arguments.has("seed") || arguments.positional.size() == 1) {
    inquiry.seed = parse_unsigned(arguments.required("seed"), "--seed");
  }
  if (arguments.has("max-offset")) {
    inquiry.last_offset = parse_unsigned(arguments.text("max-offset"), "--max-offset");
  }
  return inquiry;
}

int run(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "json", "junit"});
  const Inquiry inquiry = read_inquiry(arguments);
  std::vector<Exhibit> exhibits;
  const std::vector<std::string> keys = arguments.all("key");
  if (keys.size() > arguments.positional.size()) refuse("give --key once, or once for each file");
  for (const std::string& path : arguments.positional) {
    const std::string key = keys.empty() ? "" : keys[std::min(exhibits.size(), keys.size() - 1)];
    exhibits.push_back(read_exhibit(path, key));
  }
  const Explanation explanation = explain::explain(exhibits, inquiry);
  if (format == "text") print(render_text(explanation));
  if (format == "json") print(render_json(explanation));
  if (format == "junit") print(render_junit(explanation));
  return explanation.is_complete() ? 0 : 1;
}

}  // namespace

Verb explain_verb() {
  return {.name = "explain",
          .usage = "FILE [OTHER] --seed S [OPTIONS]",
          .summary =
              "Say which call made a saved tensor, or why two differ.\n"
              "A file is .npy, .npz or .safetensors.\n"
              "It searches profiles, ops, offsets and GPUs, and recovers a scale and a shift.\n"
              "It exits with 1 if some of the values, or the difference, stay unexplained.",
          .options = {{"seed", "S", "decimal or 0x hex; two files can be compared without one"},
                      {"key", "NAME",
                       "which array of a file that has several; once, or once for each file", true},
                      {"max-offset", "O", "how far into each stream to search (default 1048576)"},
                      {"param", "NAME=VALUE", "a known parameter, such as p=0.137", true},
                      {"format", "FORMAT", "text (default), json or junit"}},
          .examples =
              "  rngcheck explain weights.npy --seed 42\n"
              "  rngcheck explain on_a100.npy on_h100.npy --seed 42\n"
              "  rngcheck explain model.safetensors --key lm_head.weight --seed 42\n",
          .run = run,
          .least_positional = 1,
          .most_positional = 2,
          .starts_children = false};
}

}  // namespace rngcheck::cli
