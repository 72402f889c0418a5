#include "tools/bench/script.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "contracts/reports/escape.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::bench {

using nlohmann::json;

Script::Script(const std::string& python, const std::string& path) : path_(path) {
  contracts::read_file(path);
  if (!contracts::find_program(python)) {
    refuse("there is no program '", python, "'; name a Python interpreter with --python");
  }
  std::array<int, 2> ends{};
  contracts::checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = contracts::Descriptor(ends[0]);
  const contracts::Descriptor its_end(ends[1]);
  child_.emplace(std::vector{python, std::filesystem::absolute(path).string()},
                 contracts::Child::Options{.descriptors = {its_end.get()}, .output_limit = 300});
}

void Script::lost() {
  // Give it a second to finish its last words.
  for (int tries = 0; tries < 20 && !child_->ending(); ++tries) child_->wait_for(-1);
  refuse(path_, " does not answer as tools/bench/peers.py does; it last printed: ",
         contracts::printable(child_->output()));
}

json Script::ask(const json& question) {
  const std::string line = question.dump() + '\n';
  if (send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL) < 0) lost();
  std::string answer;
  while (!answer.ends_with('\n')) {
    if (!child_->wait_for(socket_.get())) continue;
    std::array<char, 4096> buffer;
    const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
    if (count <= 0) lost();
    answer.append(buffer.data(), count);
  }
  json parsed = json::parse(answer, nullptr, false);
  const auto is_text = [](const json& item) { return item.is_string(); };
  const bool fits = question["ask"] == "time"
                        ? parsed.is_number() && parsed > 0
                        : parsed.is_array() && std::all_of(parsed.begin(), parsed.end(), is_text);
  if (!fits) lost();
  return parsed;
}

void Script::enter(const Job& job, Arena& arena) {
  const json names = ask({{"ask", "peers"},
                          {"subject", job.subject},
                          {"on_gpu", job.device.is_cuda()},
                          {"n", job.size()},
                          {"rows", job.rows}});
  for (const std::string& name : names.get<std::vector<std::string>>()) {
    arena.contenders.push_back(
        {name, [this, name](int calls) {
           return ask({{"ask", "time"}, {"peer", name}, {"calls", calls}}).get<double>();
         }});
  }
}

std::vector<std::string> Script::notes() {
  return ask({{"ask", "notes"}}).get<std::vector<std::string>>();
}

}  // namespace rngcheck::bench
