#include <gmock/gmock.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/record.hpp>
#include <yoke/remote/broker/request.hpp>
#include <yoke/remote/broker/steps.hpp>
#include <yoke/remote/broker/submission.hpp>

namespace yoke::remote::detail::broker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// As the first release wrote it.
constexpr const char* record_text =
    "yoke/1;stage=running;ticket=5f3a9c1e;since=1798283924;tries=1;restarts=2;field=TresPerNode;"
    "request=gres:gpu:3,gres:nic:1;pin=n[1-2];limit=120;grown=124;node=n1;model=a100;"
    "loans=n2/0/7/n1/1,n3/2/0//2";

SlurmJob with_admin_comment(const std::string& text) { return {.admin_comment = text}; }

TEST(BrokerRecord, IsWrittenAsItWasReadAndKeepsTheOtherWords) {
  const SlurmJob job = with_admin_comment(std::string("paid ") + record_text + " yoke/rules");
  const Record record = record_of(job).value();
  EXPECT_EQ(record.own_gpus(), 1);
  EXPECT_TRUE(record.leases[0].is_moving());
  EXPECT_FALSE(record.leases[1].is_moving());
  EXPECT_EQ(admin_comment_with(job, record), std::string("paid yoke/rules ") + record_text);
}

TEST(BrokerRecord, HasThePlaceholdersMemoryOnlyIfItIsGiven) {
  EXPECT_EQ(record_of(with_admin_comment(record_text))->megabytes, 0);
  const SlurmJob job = with_admin_comment(std::string(record_text) + ";memory=4096");
  EXPECT_EQ(record_of(job)->megabytes, 4096);
  EXPECT_EQ(admin_comment_with(job, *record_of(job)), job.admin_comment);
}

/// The log of a dry run's steps for a job with that record, whose placeholders have completed.
std::string steps_for(SlurmJob job) {
  job.admin_comment = record_text;
  job.resources = {{"TresPerNode", "gres:gpu:1,gres:nic:1"}};
  SlurmSnapshot snapshot;
  for (const char* name : {"yoke-0-5f3a9c1e-0-0", "yoke-0-5f3a9c1e-1-2"}) {
    snapshot.placeholders.push_back({.name = name, .state = "COMPLETED"});
  }
  std::string log;
  const BrokerOptions options{.dry_run = true, .log = [&](const auto& line) { log += line; }};
  Steps(snapshot, options, job, *record_of(job)).advance();
  return log;
}

TEST(BrokerSteps, RequeueAJobThatRanOutOfTheTimeThatTheBrokerGaveIt) {
  EXPECT_THAT(steps_for({.state = "TIMEOUT", .limit = 124}), HasSubstr("requeue: it ran out of"));
  EXPECT_EQ(steps_for({.state = "TIMEOUT", .limit = 30}), "");
  EXPECT_EQ(steps_for({.state = "FAILED", .limit = 124}), "");
}

TEST(BrokerSteps, RequeueAJobThatSlurmHasSpreadOverNodes) {
  EXPECT_THAT(steps_for({.state = "RUNNING", .nodes = "n[1-2]"}), HasSubstr("started on n[1-2]"));
}

TEST(BrokerRecord, IsRefusedIfCutShortOrOfAnotherVersion) {
  const std::string text = record_text;
  for (std::size_t size = text.find(';') + 1; size < text.find("loans=") + 6; ++size) {
    EXPECT_THROW(record_of(with_admin_comment(text.substr(0, size))), Error) << size;
  }
  EXPECT_THAT([] { record_of(with_admin_comment("yoke/2;stage=holding")); },
              ThrowsMessage<Error>(HasSubstr("version yoke/2")));
}

TEST(BrokerRecord, WantsOnlyTheCurrentPlaceholdersAndTheirSuccessors) {
  const Record record = record_of(with_admin_comment(record_text)).value();
  const auto wants = [&](const char* name) {
    return placeholder_id_of(name).value().is_wanted_by(record);
  };
  for (const char* name : {"yoke-9-5f3a9c1e-0-0", "yoke-9-5f3a9c1e-0-1", "yoke-9-5f3a9c1e-1-2"}) {
    EXPECT_TRUE(wants(name)) << name;
  }
  for (const char* name : {"yoke-9-5f3a9c1e-1-0", "yoke-9-5f3a9c1e-2-0", "yoke-9-00000000-0-0"}) {
    EXPECT_FALSE(wants(name)) << name;
  }
}

TEST(BrokerPlaceholder, HasANameThatCannotLeadOutOfItsFolder) {
  for (const char* name : {"yoke-", "yoke-1-a-0", "yoke-1-../../etc-0-0", "yoke-1-$(id)-0-0",
                           "yoke-1-a-0-0\n", "yoke-1-a--1-0", "yoke-99999999999999999999-a-0-0"}) {
    EXPECT_FALSE(placeholder_id_of(name)) << name;
  }
}

TEST(BrokerPlaceholder, OfAnotherUserDoesNotCount) {
  const PlaceholderId post{.job = 1, .ticket = "a"};
  const std::vector<SlurmJob> jobs{{.id = 2, .user = 666, .name = post.name()},
                                   {.id = 3, .user = 1000, .name = post.name()}};
  EXPECT_EQ(find_placeholder(jobs, {.id = 1, .user = 1000}, post), &jobs[1]);
}

TEST(BrokerRequest, IsLoweredInEachOfSlurmsSpellings) {
  EXPECT_EQ(with_gpus("gres:gpu:2", 1), "gres:gpu:1");
  EXPECT_EQ(with_gpus("gres:nic:2,gres:gpu:a100:4", 3), "gres:nic:2,gres:gpu:a100:3");
  EXPECT_EQ(with_gpus("gres/gpu:a100=2", 1), "gres/gpu:a100=1");
  EXPECT_EQ(count_gpus("gpu:a100:4(S:0,1),gpu:v100:2(IDX:N/A),nic:1"), 6);
  EXPECT_EQ(count_gpus("gres:gpu"), 1);
  EXPECT_EQ(count_gpus("gres:gpus:2"), 0);
}

TEST(BrokerRequest, ThatARecordCouldNotHoldIsLeftAlone) {
  SlurmJob job{.state = "PENDING",
               .reason = "Resources",
               .priority = 1,
               .resources = {{"TresPerNode", "gres:gpu:2"}},
               .is_batch = true,
               .can_requeue = true};
  EXPECT_EQ(obstacle_for(job), "");
  job.required_nodes = "n1;limit=0";
  EXPECT_THAT(obstacle_for(job), HasSubstr("characters"));
}

TEST(BrokerRequest, ForPartsOfGpusIsRecognized) {
  EXPECT_EQ(count_shared_gpus("gpu:a100:1(IDX:1),shard:a100:5(3/4,-/4,0/4,2/4),nic:2"), 2);
  EXPECT_EQ(count_shared_gpus("gpu:a100:0(IDX:N/A),shard:a100:2(IDX:0,3)"), 2);
  EXPECT_EQ(count_shared_gpus("gpu:0,mps:0(IDX:N/A),shard:3"), 3);
  EXPECT_TRUE(shares_gpus({.resources = {{"TresPerNode", "gres/nic:1,gres/mps:50"}}}));
  for (const char* model : {"1g.10gb", "nvidia_a100_3g.20gb", "1g.10gb+me"})
    EXPECT_TRUE(is_mig(model));
  for (const char* model : {"", "a100_40gb", "big.80gb"}) EXPECT_FALSE(is_mig(model));
}

TEST(BrokerSubmission, IsLeftAloneIfSrunWouldAskForTheFirstRequest) {
  const auto obstacle = [](const char* script, std::vector<std::string> variables = {}) {
    return obstacle_in({script, std::move(variables)});
  };
  EXPECT_EQ(obstacle("srun -n 2 yoke remote run -- python train.py --gpus 2"), "");
  EXPECT_EQ(obstacle("# srun\nyoke remote run -- torchrun train.py", {"SLURM_GPUS=2"}), "");
  EXPECT_EQ(obstacle("echo $SLURM_GPUS_ON_NODE; srun --gres=none ls"), "");
  EXPECT_THAT(obstacle("cd x&&/usr/bin/srun -n 1 \\\n  '--gres=gpu:2' x"),
              HasSubstr("--gres=gpu:2"));
  EXPECT_THAT(obstacle("RUN=\"srun -G2\""), HasSubstr("-G2"));
  EXPECT_THAT(obstacle("x=$(mpirun x)", {"SLURM_GPUS=2"}), HasSubstr("SLURM_GPUS=2"));
  EXPECT_THAT(obstacle("x --ranks=${SLURM_GPUS_ON_NODE}"), HasSubstr("SLURM_GPUS_ON_NODE"));
  EXPECT_THAT(obstacle_in({"srun x", std::nullopt}), HasSubstr("cannot tell"));
  EXPECT_EQ(obstacle_in({"x", std::nullopt}), "");
}

TEST(BrokerRequest, OptsInByAWholeWord) {
  EXPECT_TRUE(has_opted_in({.comment = "urgent,yoke"}));
  EXPECT_FALSE(has_opted_in({.comment = "yokel no-yoke"}));
}

TEST(BrokerRequest, HasAConstraintThatIsReadFromLeftToRight) {
  EXPECT_TRUE(meets({"ib", "big"}, "ib&(small|big)"));
  EXPECT_FALSE(meets({"ib"}, "ib|small&big"));
  EXPECT_FALSE(meets({"ib"}, "[ib*2]"));
}

TEST(BrokerHosts, AreExpandedAsSlurmDoes) {
  EXPECT_THAT(expand_hosts("gpu[08-10,12],login,r[1-2]n[9-10]x"),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu12", "login", "r1n9x", "r1n10x", "r2n9x",
                          "r2n10x"));
  EXPECT_THAT(expand_hosts(""), ElementsAre());
}

}  // namespace
}  // namespace yoke::remote::detail::broker
