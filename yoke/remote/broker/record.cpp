#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/record.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

constexpr std::string_view version = "yoke/1";
constexpr std::array<std::string_view, 5> stages{"holding", "lowered", "running", "resting",
                                                 "spent"};
constexpr std::array<std::string_view, 5> states{"", "serving", "arrived", "leaving", "failed"};

bool is_record(const std::string& word) {
  const std::size_t end = word.find(';');
  return word.starts_with("yoke/") && end != std::string::npos &&
         to_number(word.substr(5, end - 5));
}

[[noreturn]] void refuse_damage() { throw Error("the record in its AdminComment is damaged"); }

std::int64_t number_in_record(const std::string& text) {
  const auto number = to_number(text);
  if (!number) refuse_damage();
  return *number;
}

BorrowedDevice parse_lease(const std::string& text) {
  const auto parts = split(text, "/");
  if (parts.size() != 5) refuse_damage();
  return {parts[0], number_in_record(parts[1]), number_in_record(parts[2]), parts[3],
          number_in_record(parts[4])};
}

Record parse_record(const std::string& word) {
  const auto items = split(word, ";");
  if (items.front() != version) {
    throw Error(fmt::format("its record is of version {}, and this Yoke knows only {}",
                            items.front(), version));
  }
  const auto text = [&](const std::string& key) {
    for (const std::string& item : items) {
      if (item.starts_with(key + '=')) return item.substr(key.size() + 1);
    }
    refuse_damage();
  };
  const auto number = [&](const std::string& key) { return number_in_record(text(key)); };
  const auto* const stage = std::ranges::find(stages, text("stage"));
  if (stage == stages.end()) refuse_damage();

  Record record{.stage = static_cast<Stage>(stage - stages.begin()),
                .ticket = text("ticket"),
                .since = number("since"),
                .tries = number("tries"),
                .restarts = number("restarts"),
                .field = text("field"),
                .request = text("request"),
                .pin = text("pin"),
                .limit = number("limit"),
                .grown = number("grown"),
                .node = text("node"),
                .model = text("model")};
  for (const auto& lease : split(text("loans"), ",")) record.leases.push_back(parse_lease(lease));
  if (word.find(";memory=") != std::string::npos) record.megabytes = number("memory");
  return record;
}

std::string to_word(const Record& record) {
  std::vector<std::string> leases(record.leases.size());
  std::ranges::transform(record.leases, leases.begin(), [](const BorrowedDevice& lease) {
    return fmt::format("{}/{}/{}/{}/{}", lease.node, lease.turn, lease.since, lease.next_node,
                       lease.last_turn);
  });
  return fmt::format(
      "{};stage={};ticket={};since={};tries={};restarts={};field={};request={};pin={};limit={};"
      "grown={};node={};model={};loans={}{}",
      version, stages.at(static_cast<std::size_t>(record.stage)), record.ticket, record.since,
      record.tries, record.restarts, record.field, record.request, record.pin, record.limit,
      record.grown, record.node, record.model, fmt::join(leases, ","),
      record.megabytes > 0 ? fmt::format(";memory={}", record.megabytes) : "");
}

}  // namespace

std::int64_t Record::own_gpus() const { return count_gpus(request) - std::ssize(leases); }

bool Record::is_lowered(const SlurmJob& job) const {
  const auto now = job.resources.find(field);
  return is_active() && stage != Stage::holding && now != job.resources.end() &&
         count_gpus(now->second) == own_gpus() && own_gpus() > 0 &&
         gpus_in(now->second).front().model == gpus_in(request).front().model;
}

std::optional<Record> record_of(const SlurmJob& job) {
  for (const std::string& word : split(job.admin_comment, " ")) {
    if (is_record(word)) return parse_record(word);
  }
  return std::nullopt;
}

std::optional<Record> active_record_of(const SlurmJob& job) {
  try {
    auto record = record_of(job);
    return record && record->is_active() && !job.is_over() ? record : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string admin_comment_with(const SlurmJob& job, const Record& record) {
  std::vector<std::string> words = split(job.admin_comment, " ");
  std::erase_if(words, is_record);
  words.push_back(to_word(record));
  return fmt::format("{}", fmt::join(words, " "));
}

std::string PlaceholderId::name() const {
  return fmt::format("yoke-{}-{}-{}-{}", job, ticket, device, turn);
}

bool PlaceholderId::is_wanted_by(const Record& record) const {
  if (!record.is_active() || record.ticket != ticket || device >= std::ssize(record.leases)) {
    return false;
  }
  const BorrowedDevice& lease = record.leases[device];
  return turn == lease.turn || (lease.is_moving() && turn == lease.last_turn);
}

bool PlaceholderId::is_of_past_try(const SlurmJob* borrower) const {
  if (borrower == nullptr || borrower->is_over()) return true;
  const auto record = record_of(*borrower);
  return !record || !record->is_active() || record->ticket != ticket;
}

std::optional<PlaceholderId> placeholder_id_of(const std::string& name) {
  if (!name.starts_with("yoke-")) return std::nullopt;
  const auto parts = split(name, "-");
  if (parts.size() != 5 || !is_made_of(parts[2], "")) return std::nullopt;
  const auto job = to_number(parts[1]);
  const auto device = to_number(parts[3]);
  const auto turn = to_number(parts[4]);
  if (!job || !device || !turn) return std::nullopt;
  return PlaceholderId{*job, parts[2], *device, *turn};
}

const SlurmJob* find_placeholder(const std::vector<SlurmJob>& jobs, const SlurmJob& borrower,
                                 const PlaceholderId& placeholder_id) {
  const std::string name = placeholder_id.name();
  const auto found = std::ranges::find_if(
      jobs, [&](const SlurmJob& job) { return job.user == borrower.user && job.name == name; });
  return found == jobs.end() ? nullptr : &*found;
}

bool is_stamped(const SlurmJob& job) {
  return contains(split(job.admin_comment, " "), placeholder_stamp);
}

std::string alteration_of(const SlurmJob& placeholder, const PlaceholderId& placeholder_id,
                          const Record& record, std::int64_t threads) {
  const BorrowedDevice& lease = record.leases.at(placeholder_id.device);
  const std::string& node = placeholder_id.turn == lease.turn ? lease.node : lease.next_node;
  std::int64_t gpus = 0;
  for (const auto& [field, resources] : placeholder.resources) gpus += count_gpus(resources);
  const GpuRequest request = request_of(placeholder);
  if (gpus != 1 || request.field != "TresPerNode" || request.gpus.model != record.model ||
      request.resources.find(',') != std::string::npos) {
    return "GPUs";
  }
  if (placeholder.required_nodes != node || placeholder.node_count > 1 ||
      placeholder.max_node_count > 1) {
    return "nodes";
  }
  if (placeholder.cpus > threads) return "CPUs";
  if (record.megabytes > 0 && placeholder.megabytes > record.megabytes + (record.megabytes / 100)) {
    return "memory";  // Slurm shows it to three digits.
  }
  return "";
}

std::string PlaceholderStatus::comment() const {
  if (state == State::failed) return "failed " + detail;
  return fmt::format("{} {} {}", states.at(static_cast<std::size_t>(state)), address, detail);
}

PlaceholderStatus status_of(const SlurmJob& placeholder) {
  std::string rest = placeholder.comment;
  const auto take_word = [&rest] {
    std::string word = rest.substr(0, rest.find(' '));
    rest.erase(0, word.size() + 1);
    return word;
  };
  const auto* const state = std::ranges::find(states, take_word());
  if (state == states.end()) return {};
  PlaceholderStatus reported{static_cast<PlaceholderStatus::State>(state - states.begin())};
  if (reported.state != PlaceholderStatus::State::failed) reported.address = take_word();
  reported.detail = rest;
  return reported;
}

bool is_serving(const SlurmJob* placeholder) {
  return placeholder != nullptr && placeholder->is_running() &&
         status_of(*placeholder).state == PlaceholderStatus::State::serving;
}

bool Holders::has_moved() const {
  return successor != nullptr && status_of(*successor).state == PlaceholderStatus::State::arrived;
}

Holders holders_of(const std::vector<SlurmJob>& jobs, const SlurmJob& borrower,
                   const Record& record, std::int64_t device) {
  const BorrowedDevice& lease = record.leases.at(device);
  const auto of_turn = [&](std::int64_t turn) {
    return find_placeholder(jobs, borrower, {borrower.id, record.ticket, device, turn});
  };
  return {of_turn(lease.turn), lease.is_moving() ? of_turn(lease.last_turn) : nullptr};
}

}  // namespace yoke::remote::detail::broker
