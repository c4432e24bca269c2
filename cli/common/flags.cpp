#include "flags.hpp"

#include <yoke/core/error.hpp>
#include <yoke/core/group.hpp>

namespace yoke::cli {
namespace {

constexpr int max_threads = 4096;

DeviceChoice parse_device(const std::string& text) {
  using enum DeviceChoice::Kind;
  if (text == "auto") return {automatic, {}};
  if (text == "cpu") return {cpu, {}};
  if (text == "cuda") return {cuda, {}};
  constexpr std::string_view prefix = "cuda:";
  if (!text.starts_with(prefix)) {
    throw InputError("'" + text + "' is not one of auto, cpu, cuda and cuda:N");
  }
  DeviceChoice choice{cuda, {}};
  for (const std::string& gpu : split(text.substr(prefix.size()), ',')) {
    whole_number(choice.gpus.emplace_back(), 0).store(gpu);
  }
  return choice;
}

}  // namespace

void add_common_flags(const Command& command, CommonFlags& flags, io::OutputFormat format,
                      const std::string& output_help) {
  flags.output_format = format;
  const Value device{
      .shape = "auto|cpu|cuda[:N,...]",
      .store = [&flags](const std::string& text) { flags.device = parse_device(text); },
      .choices = {"auto", "cpu", "cuda"}};

  command.option("-o,--output", {"FILE", text(flags.output, "").store}, output_help);
  add_json_flag(command, flags.json);
  command.option("--device", device, "Where to compute; auto is a GPU if that is faster");
  command.option("--threads", whole_number(flags.threads, 1, max_threads),
                 "CPU threads; by default, all that this process may use");
  command.option("--memory", byte_size(flags.memory),
                 "A cap on working memory, such as 300M or 2G");
  command.option("--repeat", whole_number(flags.repeat, 0),
                 "Compute N more times and report their median time");
}

void add_json_flag(const Command& command, bool& json) {
  command.flag("--json", json, "Print one JSON object in place of the summary");
}

void keep_to_cpu(CommonFlags& flags, const std::string& reason) {
  if (flags.device.kind == DeviceChoice::Kind::cuda) {
    throw InputError("--device", reason + "; leave the flag out");
  }
  flags.device.kind = DeviceChoice::Kind::cpu;
}

void add_parts_flag(const Command& command, CommonFlags& flags) {
  command.option("--parts", whole_number(flags.parts, 1, Group::max_local_parts),
                 "Divide the work in N on the CPU, as --device cuda:0,1\n"
                 "does among GPUs, and mpirun among ranks");
}

}  // namespace yoke::cli
