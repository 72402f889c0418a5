#include "tools/cli/verb.hpp"

#include <algorithm>
#include <boost/program_options.hpp>
#include <cstddef>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "contracts/support/files.hpp"
#include "impl/base/names.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::cli {
namespace {

namespace po = boost::program_options;

std::string long_name(const Option& option) { return split(option.name, ',').front(); }

po::options_description describe_options(const Verb& verb) {
  po::options_description described("Options", 100);
  for (const Option& option : verb.options) {
    if (option.value == nullptr) {
      described.add_options()(option.name, option.help.c_str());
    } else {
      described.add_options()(option.name, po::value<std::string>()->value_name(option.value),
                              option.help.c_str());
    }
  }
  described.add_options()("help,h", "show this help");
  return described;
}

std::vector<po::option> split_into_options(const Verb& verb,
                                           const std::vector<std::string>& words) {
  const po::options_description described = describe_options(verb);
  try {
    // Were abbreviations taken, each new option could break a script.
    const int style =
        (po::command_line_style::default_style & ~po::command_line_style::allow_guessing) |
        po::command_line_style::long_case_insensitive;
    return po::command_line_parser(words).options(described).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names = {"--help"};
    for (const Option& option : verb.options) names.push_back(cat("--", long_name(option)));
    refuse_unknown("option", error.get_option_name(), names);
  } catch (const po::error& error) {
    refuse(error.what(), "; see `rngcheck ", verb.name, " --help`");
  }
}

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::string Arguments::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? options.at(name).front() : otherwise;
}

std::string Arguments::required(const std::string& name) const {
  if (!has(name)) refuse("--", name, " is missing; --help lists the options");
  return text(name);
}

std::string Arguments::choice(const std::string& name,
                              const std::vector<std::string>& choices) const {
  return choices[detail::index_of_name(name, text(name, choices.front()), choices)];
}

std::optional<Arguments> parse_arguments(const Verb& verb, std::vector<std::string> words) {
  Arguments arguments;
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end() && verb.passes_words_on) {
    arguments.passed_on.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  for (const po::option& given : split_into_options(verb, words)) {
    if (given.string_key == "help") return std::nullopt;
    const std::string value = given.value.empty() ? "" : given.value.front();
    if (given.position_key >= 0) {
      arguments.positional.push_back(value);
      continue;
    }
    const Option& option = *std::ranges::find(verb.options, given.string_key, long_name);
    if (arguments.has(given.string_key) && !option.repeats)
      refuse("--", given.string_key, " is given twice; keep one");
    if (option.value != nullptr && (value.empty() || value.starts_with("--"))) {
      refuse("--", given.string_key, " needs a value: ", option.value);
    }
    arguments.options[given.string_key].push_back(value);
  }
  const size_t count = arguments.positional.size();
  if (count < verb.least_positional || count > verb.most_positional) {
    refuse(count < verb.least_positional
               ? "an argument is missing"
               : cat("unexpected argument '", arguments.positional.back(), "'"),
           "; usage: rngcheck ", verb.name, ' ', verb.usage);
  }
  return arguments;
}

std::string help_for(const Verb& verb) {
  std::ostringstream help;
  help << "Usage: rngcheck " << verb.name << ' ' << verb.usage << "\n\n"
       << verb.summary << "\n\n"
       << describe_options(verb) << "\nExamples:\n"
       << verb.examples;
  return help.str();
}

void print(std::string_view text) { contracts::write_file({}, text); }

}  // namespace rngcheck::cli
