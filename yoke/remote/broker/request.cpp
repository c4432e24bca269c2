#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

/// Users write these, so counts are cut to what no sum or product of ours can overflow with.
constexpr std::int64_t max_gpus = 1'000'000'000;
/// Of parentheses in a constraint, each of which takes room on the stack.
constexpr std::ptrdiff_t max_groups = 100;

/// Nodes tell of sockets and indices in parentheses, which may have commas and colons.
std::string without_remarks(std::string text) {
  for (std::size_t open = 0; (open = text.find('(')) != std::string::npos;) {
    text.erase(open, std::min(text.find(')', open), text.size()) - open + 1);
  }
  return text;
}

/// The name, and then the type and the count if it has them.
std::vector<std::string> parts_of(std::string item) {
  if (item.starts_with("gres:") || item.starts_with("gres/")) item.erase(0, 5);
  std::ranges::replace(item, '=', ':');
  return item.empty() ? std::vector{item} : split(item, ":");
}

std::optional<Gpus> gpus_of(const std::string& item) {
  std::vector<std::string> parts = parts_of(item);
  if (parts.front() != "gpu") return std::nullopt;
  const auto count = to_number(parts.back());
  if (count) parts.pop_back();
  return Gpus{parts.size() > 1 ? parts[1] : "", std::min(count.value_or(1), max_gpus)};
}

/// Takes terms off `rest` up to a closing parenthesis. As in Slurm, operators apply from left to
/// right, with no precedence.
bool evaluate(const std::vector<std::string>& features, std::string_view& rest) {
  bool result = true;
  for (char operation = '&'; operation != ')';) {
    bool term = false;
    if (rest.starts_with('(')) {
      rest.remove_prefix(1);
      term = evaluate(features, rest);
    } else {
      const std::string_view name = rest.substr(0, rest.find_first_of("&|,)"));
      rest.remove_prefix(name.size());
      term = contains(features, name);
    }
    result = operation == '|' ? result || term : result && term;
    if (rest.empty()) break;
    operation = rest.front();
    rest.remove_prefix(1);
  }
  return result;
}

std::string obstacle_in_request(const SlurmJob& job) {
  std::size_t mentions = 0;
  for (const auto& [field, resources] : job.resources) mentions += gpus_in(resources).size();
  const GpuRequest request = request_of(job);
  if (mentions > 1) return "it asks for GPUs in more than one way, or of several types";
  if (request.field == "TresPerSocket") return "it asks for GPUs by the socket";
  if (request.field == "TresPerTask") return "it asks for GPUs by the task";
  if (shares_gpus(job)) return "it asks for parts of GPUs, through shards or MPS";
  if (is_mig(request.gpus.model)) return "it asks for MIG instances";
  if (job.binds_gpus) return "it binds its tasks to GPUs";
  if (job.scales_with_gpus) return "its CPUs or its memory go by the number of its GPUs";
  if (!is_made_of(request.resources + job.required_nodes, "_-.:=,/+[]")) {
    return "its request has characters that a record cannot hold";
  }
  if (!is_plain_constraint(job.constraint)) return "its constraint has counts or brackets";
  return "";
}

}  // namespace

std::vector<Gpus> gpus_in(const std::string& resources) {
  std::vector<Gpus> all;
  for (const std::string& item : split(without_remarks(resources), ",")) {
    if (const auto gpus = gpus_of(item)) all.push_back(*gpus);
  }
  return all;
}

std::int64_t count_gpus(const std::string& resources) {
  std::int64_t count = 0;
  for (const Gpus& gpus : gpus_in(resources)) count += gpus.count;
  return std::min(count, max_gpus);
}

std::int64_t count_shared_gpus(const std::string& resources) {
  std::int64_t count = 0;
  for (const std::string name : {",shard:", ",mps:"}) {
    const std::string list = ',' + resources;
    for (std::size_t at = 0; (at = list.find(name, at)) != std::string::npos; ++at) {
      const std::size_t end = std::min(list.find_first_of("(,", at + 1), list.size());
      // Newer versions give the use of each GPU, as in shard:a100:3(3/4,0/4,-/4).
      const std::string remark = list.substr(end, list.find(')', end) - end);
      if (remark.starts_with('(') && !remark.starts_with("(IDX")) {
        count += std::ranges::count_if(split(remark.substr(1), ","), [](const std::string& use) {
          return !use.starts_with("0/") && !use.starts_with("-/");
        });
      } else {
        const std::size_t number = list.rfind(':', end) + 1;
        count += std::min(to_number(list.substr(number, end - number)).value_or(1), max_gpus);
      }
    }
  }
  return count;
}

bool is_mig(const std::string& model) {
  const std::size_t dot = model.find("g.");
  return dot != std::string::npos && dot > 0 && to_number(model.substr(dot - 1, 1)) &&
         model.find("gb", dot) != std::string::npos;
}

std::string with_gpus(const std::string& resources, std::int64_t count) {
  std::vector<std::string> items = split(resources, ",");
  for (std::string& item : items) {
    if (!gpus_of(item)) continue;
    const std::size_t last = item.find_last_of(":=") + 1;
    const std::string stem = to_number(item.substr(last)) ? item.substr(0, last) : item + ':';
    item = fmt::format("{}{}", stem, count);
  }
  return fmt::format("{}", fmt::join(items, ","));
}

GpuRequest request_of(const SlurmJob& job) {
  const std::int64_t nodes = std::max<std::int64_t>(job.node_count, 1);
  GpuRequest largest;
  for (const auto& [field, resources] : job.resources) {
    std::int64_t count = count_gpus(resources);
    if (field == "TresPerTask") count *= std::max(job.tasks, nodes);
    if (field == "TresPerTask" || field == "TresPerJob") count = (count + nodes - 1) / nodes;
    if (count > largest.gpus.count) {
      largest = {field, resources, {gpus_in(resources).front().model, count}};
    }
  }
  return largest;
}

bool has_opted_in(const SlurmJob& job) {
  std::string words = job.comment;
  std::ranges::replace_if(
      words, [](char c) { return std::string_view("\t\r\n,;").find(c) != std::string::npos; }, ' ');
  return contains(split(words, " "), "yoke");
}

bool waits_for_resources(const SlurmJob& job) {
  // The last is what Slurm says while a job waits in a partition of a higher tier.
  return job.is_pending() && job.priority > 0 &&
         (job.reason == "Resources" || job.reason == "Priority" ||
          job.reason.starts_with("Nodes required for job are DOWN, DRAINED or reserved"));
}

bool waits_for_limit(const SlurmJob& job) {
  return job.is_pending() && (job.reason.starts_with("QOS") || job.reason.starts_with("Assoc") ||
                              job.reason.starts_with("Max"));
}

bool shares_gpus(const SlurmJob& job) {
  return std::ranges::any_of(job.resources, [](const auto& field) {
    return std::ranges::any_of(split(field.second, ","), [](const std::string& item) {
      return contains({"shard", "mps"}, parts_of(item).front());
    });
  });
}

std::string obstacle_in_shape(const SlurmJob& job) {
  if (!job.unknown.empty()) return fmt::format("this Yoke does not know its {}", job.unknown);
  if (!job.is_batch) return "it is not a batch job, so it could not be requeued";
  if (!job.can_requeue) return "it may not be requeued";
  if (job.is_part_of_another) return "it is part of an array or of a heterogeneous job";
  if (!job.reservation.empty()) return "it is in a reservation";
  if (job.has_deadline) return "it has a deadline, and Slurm may end it if its limit grows";
  if (job.node_count > 1 || job.max_node_count > 1) return "it wants several nodes, or a range";
  if (job.is_exclusive) return "it wants a node to itself";
  return obstacle_in_request(job);
}

std::string obstacle_for(const SlurmJob& job) {
  if (std::string obstacle = obstacle_in_shape(job); !obstacle.empty()) return obstacle;
  if (request_of(job).gpus.count < 2) {
    return "it asks for fewer than two GPUs, and must keep one of its own";
  }
  if (job.reason == "None") return "Slurm has not looked at it yet";
  if (!waits_for_resources(job)) return "it does not wait for resources, but for " + job.reason;
  return "";
}

bool is_plain_constraint(const std::string& constraint) {
  return is_made_of(constraint, "_-.:=&|,()") && std::ranges::count(constraint, '(') <= max_groups;
}

bool meets(const std::vector<std::string>& features, const std::string& constraint) {
  std::string_view rest = constraint;
  return rest.empty() || (is_plain_constraint(constraint) && evaluate(features, rest));
}

}  // namespace yoke::remote::detail::broker
