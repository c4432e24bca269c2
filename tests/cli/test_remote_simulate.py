"""`yoke remote simulate`: its traces, its figures and its page."""

import gzip
import random
import re

import pytest

# On 2 nodes of 2 GPUs, d finds one GPU idle on each. Under FCFS it runs from 100 to 200.
SCATTERED = "job,submit,duration,gpus\na,0,100,1\nb,0,10,1\nc,0,200,1\nd,20,100,2\n"
# By the limits, d would wait long. But a ends at 21, so that under FCFS d ends at 121.
MISLEADING = (
    "job,submit,duration,gpus,limit\n"
    "a,0,21,1,1000\nb,0,10,1,10\nc,0,200,1,1000\n<i>d,20,100,2,100\n"
)
SIMULATE = "remote simulate t.csv --nodes 2 --gpus-per-node 2"
COSTS = "--remote-slowdown 1.25 --migration-seconds 4 --home-slowdown 1"

SACCT = "JobID|Submit|Start|End|Elapsed|Timelimit|NNodes|AllocTRES|State\n"
NOON = "2024-02-28T12:00:00"
ONE_GPU = "cpu=1,gres/gpu=1,node=1"


def sacct_row(job="7", submit=NOON, elapsed="00:10:00", limit="01:00:00", nodes=1, tres=ONE_GPU):
    return f"{job}|{submit}|{NOON}|2024-03-05T00:00:00|{elapsed}|{limit}|{nodes}|{tres}|COMPLETED\n"


def replay(yoke, trace, flags="--policy fcfs"):
    yoke.write("t.csv", trace)
    return yoke.json(f"{SIMULATE} {flags}")


@pytest.mark.parametrize(
    ("policy", "wait", "end", "borrowers", "migrations"),
    [("fcfs", 80, 200, 0, 0), ("remote", 0, 145, 1, 0), ("migrate", 0, 140, 1, 1)],
)
def test_each_policy_gives_the_times_worked_out_on_paper(
    yoke, policy, wait, end, borrowers, migrations
):
    result = replay(yoke, SCATTERED + "cpu,0,5,0\nhuge,0,5,5\n", f"--policy {policy} {COSTS}")
    expected = {
        "jobs": 4,
        "skipped": 2,
        "skipped_no_gpus": 1,
        "skipped_too_large": 1,
        "mean_wait": wait / 4,
        "mean_lifetime": (310 + end - 20) / 4,
        "makespan": 200,
        # While it migrates, a job holds the GPUs at both ends.
        "gpu_occupancy": (310 + 2 * (end - 20 - wait) + 4 * migrations) / 800,
        "borrowers": borrowers,
        "migrations": migrations,
        "winners": borrowers,
        "losers": 0,
        "remote_slowdown": 1.25,
        "migration_seconds": 4,
        "home_slowdown": 1,
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    assert result["fcfs"]["mean_lifetime"] == 122.5


def test_the_table_has_each_jobs_outcome_in_the_files_order(yoke):
    yoke.write("t.csv", "job,submit,duration,gpus\n=late,50,10,4\ncpu,1,5,0\nearly,5,60,1\n")
    done = yoke.run(f"{SIMULATE} -o out.csv")
    assert "apostrophe" in done.stderr
    assert yoke.read_table("out.csv")[1:] == [
        ["'=late", "ran", "50", "65", "75", "15", "25", "25", "0", "0"],
        ["cpu", "no_gpus", "1", *["NA"] * 7],
        ["early", "ran", "5", "5", "65", "0", "60", "60", "0", "0"],
    ]


def test_the_summary_says_which_costs_it_used_and_when_it_optimistic(yoke):
    yoke.write("t.csv", SCATTERED)
    summary = yoke.run(f"{SIMULATE} --remote-slowdown 1.5").stdout
    assert summary.startswith("Simulated 4 jobs")
    assert re.search(r"remote slowdown 1\.5, migration [\d.]+ s \(default\)", summary)
    assert "docs/benchmarks.md" in summary
    assert "optimistic" in summary

    yoke.write("t.csv", MISLEADING)
    summary = yoke.run(f"{SIMULATE} --policy remote {COSTS}").stdout
    assert "the worst, job <i>d, by 24 s" in summary
    assert "default" not in summary
    assert "optimistic" not in summary


@pytest.mark.parametrize(
    "trace",
    [
        "\ufeff" + SCATTERED.replace("\n", "\r\n"),
        "Jobs of May\n\n" + SCATTERED.upper().replace(",", "\t"),
        SCATTERED.replace(",", ";").replace("200", "200,0"),
        "gpus,duration,submit,limit\n2.0,100,20,\n1,100,0,NA\n1,10,0,UNLIMITED\n1,200,0,0\n",
        gzip.compress(SCATTERED.encode(), mtime=0),
    ],
    ids=["windows", "title", "semicolons", "unsorted", "gzip"],
)
def test_a_table_as_people_save_it_gives_the_clean_result(yoke, trace):
    assert replay(yoke, trace)["mean_lifetime"] == 122.5


def test_a_column_that_is_not_used_is_named(yoke):
    (note,) = replay(yoke, "job,submit,duration,gpus,node\na,0,1,1,2\n")["warnings"]
    assert "no use is made of 'node'" in note


@pytest.mark.parametrize("end", ["\n", "|\n"])
def test_sacct_gives_the_jobs_that_ran_and_counts_the_rest(yoke, end):
    trace = (
        SACCT
        + sacct_row("9_1", submit="2024-03-01T12:00:01", elapsed="1-02:03:04", limit="UNLIMITED")
        + sacct_row("9_1.batch", limit="")
        + sacct_row("9_1.0", limit="")
        + f"9_[2-5%2]|{NOON}|Unknown|Unknown|00:00:00|01:00:00|1||PENDING\n"
        + f"10|{NOON}|None|{NOON}|00:00:00|01:00:00|1||CANCELLED by 1000\n"
        + f"11|{NOON}|{NOON}|{NOON}|00:00:00|01:00:00|1||CANCELLED by 1000\n"
        + f"12|{NOON}|{NOON}|Unknown|00:05:00|01:00:00|1|{ONE_GPU}|RUNNING\n"
        + SACCT
        + sacct_row("13+0", elapsed="02:03", limit="Partition_Limit")
    )
    warnings = "\n".join(replay(yoke, trace.replace("\n", end), "-o out.tsv")["warnings"])
    assert "never started: 3" in warnings
    assert "still running: 1" in warnings
    # The two days between the submissions include 29 February.
    assert [(row[0], row[2], row[6]) for row in yoke.read_table("out.tsv")[1:]] == [
        ("9_1", "172801", "93784"),
        ("13+0", "0", "123"),
    ]


@pytest.mark.parametrize(
    ("tres", "nodes", "held"),
    [
        ("cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=4G,node=1", 1, 2),
        ("gres/gpu:a100=1,gres/gpu:v100=1", 1, 2),
        ("gres/gpu=1,gres/gpumem=80G,gres/gpuutil=90", 1, 1),
        ("cpu=1,gres/gpumem=2", 1, 0),
        ("gres/gpu=4,node=2", 2, 4),
        ("gres/gpu=3", 2, 4),
        ("gres/gpu=1024", "1K", 0),
    ],
)
def test_a_jobs_gpus_are_counted_once_and_spread_over_its_nodes(yoke, tres, nodes, held):
    assert (
        replay(yoke, SACCT + sacct_row(nodes=nodes, tres=tres), "--policy fcfs --allow-empty")[
            "gpu_occupancy"
        ]
        == held / 4
    )


@pytest.mark.parametrize(
    ("columns", "limit", "spell"),
    [
        ("ElapsedRaw|TimelimitRaw", "{minutes}", "{seconds}"),
        ("Elapsed|Timelimit", "{hours}", "00:{clock}"),
        ("Start|End|Timelimit", "0-{hours}", "2024-01-01T00:00:00|2024-01-01T00:{clock}"),
    ],
)
def test_saccts_other_columns_give_the_same_durations_and_limits(yoke, columns, limit, spell):
    trace = f"JobIDRaw|Submit|ReqTRES|{columns}\n"
    for job, submit, seconds, gpus, minutes in [
        (1, 0, 21, 1, 17),
        (2, 0, 10, 1, 1),
        (3, 0, 200, 1, 17),
        (4, 20, 100, 2, 2),
    ]:
        times = f"{spell}|{limit}".format(
            seconds=seconds,
            clock=f"{seconds // 60:02}:{seconds % 60:02}",
            minutes=minutes,
            hours=f"00:{minutes:02}:00",
        )
        trace += f"{job}|{1700000000 + submit}|gres/gpu={gpus},node=1|{times}\n"
    result = replay(yoke, trace, f"--policy remote {COSTS}")
    assert (result["worst_loss"], result["optimistic"]) == (24, False)


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (SCATTERED + "e,0,-1,1\n", "t.csv:6: the duration '-1' is negative"),
        (SCATTERED + "e,0,1,0.5\n", "t.csv:6: the GPU count '0.5' is not a whole number"),
        (SCATTERED + "e,0,1,5e9\n", "t.csv:6: the GPU count '5e9' is above the most"),
        (SCATTERED + "e,,1,1\n", "t.csv:6: the submit time is missing"),
        (SCATTERED + "e,0,1:30,1\n", "t.csv:6: the duration '1:30' is not a number; write it in"),
        ("submit,duration,gpus,nodes\n0,1,1,0\n", "t.csv:2: this job has GPUs, but 0 nodes"),
        ("job,submit,duration,gpus\n", "no jobs"),
        ("job,submit,gpus\na,0,1\n", "no column 'duration'"),
        ("JobID|JobName|State\n1|a|COMPLETED\n", "lacks Submit, Elapsed, AllocTRES; make it with"),
        ("JobID Submit Elapsed AllocTRES\n----- ------ ------- ---------\n", "--parsable2"),
        (SACCT + sacct_row(submit="2023-02-29T00:00:00"), "t.csv:2: the Submit '2023-02-29T"),
        (SACCT + sacct_row(elapsed="00:61:00"), "t.csv:2: the Elapsed '00:61:00' is not of"),
        (SACCT + sacct_row(tres="gres/gpu=two"), "t.csv:2: the GPU count 'two'"),
        (SACCT + sacct_row() + sacct_row()[:-20], "t.csv:3: this row has 8 fields"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_trace_is_refused_with_its_line_and_cause(yoke, trace, message):
    yoke.write("t.csv", trace)
    assert message in yoke.refusal(f"{SIMULATE} --report page.html")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("remote simulate t.csv --nodes 2", "--gpus-per-node"),
        (f"{SIMULATE} --remote-slowdown 0.9", "from 1"),
        (f"{SIMULATE} --reservations 0", "from 1"),
        (f"{SIMULATE} --perturbation 0.9", "from 0 to 0.5"),
        (f"{SIMULATE} --report t.csv", "this is an input"),
    ],
)
def test_bad_flags_are_refused(yoke, words, message):
    yoke.write("t.csv", SCATTERED)
    assert message in yoke.refusal(words)


def test_lifetimes_are_given_by_width_by_gpus_and_in_a_pool(yoke):
    result = replay(yoke, SCATTERED, COSTS)
    keys = ["fcfs_lifetime", "lifetime", "pooled_lifetime"]
    assert [result["all_jobs"][key] for key in keys] == [122.5, 107.5, 102.5]
    assert [result["gpu_weighted"][key] for key in keys] == [134, 110, 102]
    one, two = result["by_width"]
    assert (one["most_gpus"], one["jobs"], one["change"]) == (1, 3, 0)
    assert [two[key] for key in ["least_gpus", *keys]] == [2, 180, 120, 100]


def busy_trace(widths, jobs=3000):
    """For 8 nodes of 4 GPUs, at a load of 0.9."""
    draw = random.Random(1)
    gap = 1000 * sum(widths) / len(widths) / (0.9 * 32)
    submits = sorted(draw.uniform(0, gap * jobs) for _ in range(jobs))
    rows = (f"{at:.0f},{draw.expovariate(1e-3):.0f},{draw.choice(widths)}\n" for at in submits)
    return "submit,duration,gpus\n" + "".join(rows)


BUSY = "remote simulate t.csv --nodes 8 --gpus-per-node 4"


@pytest.mark.parametrize("reservations", [1, 100])
def test_under_backfill_borrowing_keeps_most_of_what_a_pool_gains(yoke, reservations):
    yoke.write("t.csv", busy_trace([1, 2, 3, 4]))
    result = yoke.json(f"{BUSY} --reservations {reservations} --runs 4")
    jobs = result["all_jobs"]
    assert (result["backfill"], result["verdict"]) == (True, "helps")
    assert jobs["least_change"] < jobs["change"] < jobs["greatest_change"] < 0
    gain, pooled = (jobs["fcfs_lifetime"] - jobs[key] for key in ["lifetime", "pooled_lifetime"])
    assert gain > 0.75 * pooled
    assert 0 <= result["steady_losers"] < result["losers"]


def test_runs_repeat_with_their_seed_and_agree_without_a_perturbation(yoke):
    yoke.write("t.csv", busy_trace([1, 2, 3, 4], 500))
    first, again, other, same = (
        yoke.json(f"{BUSY} --runs 3 {flags}")["all_jobs"]
        for flags in ["", "--seed 0", "--seed 1", "--perturbation 0"]
    )
    assert first == again != other
    assert same["least_change"] == same["greatest_change"]


def test_the_summary_and_the_page_say_whether_borrowing_would_help(yoke):
    assert "Borrowing would help this cluster" in page_of(yoke, SCATTERED, COSTS)
    page = page_of(yoke, MISLEADING, f"--policy remote {COSTS} --runs 3")
    assert "Borrowing would harm this cluster: over 3 runs" in page

    yoke.write("t.csv", busy_trace([1] * 8 + [4], 1000))
    summary = yoke.run(f"{BUSY} --backfill").stdout
    assert "no real difference" in summary
    assert "most jobs want one GPU" in summary


def page_of(yoke, trace, flags):
    replay(yoke, trace, f"{flags} --report page.html")
    return (yoke.folder / "page.html").read_text(encoding="utf-8")


def test_the_page_shows_both_figures_and_the_losers_and_keeps_names_as_text(yoke):
    page = page_of(yoke, MISLEADING, f"--policy remote {COSTS}")
    assert page.count('role="img"') == 2
    assert "0 jobs sooner and 1 later" in page
    assert "job &lt;i&gt;d, ends 24 s later" in page
    assert "remote slowdown 1.25" in page
    assert "optimistic" not in page


@pytest.mark.parametrize("row", ["a,0,5,0", "a,7,0,1", "a,7,5,1"])
def test_a_trace_with_next_to_nothing_in_it_has_a_page(yoke, row):
    page = page_of(yoke, f"job,submit,duration,gpus\n{row}\n", "--allow-empty")
    assert "Every job ends when it would under FCFS" in page
    assert not re.search(r"\b(nan|inf|n/a)\b", page)


def test_the_page_of_a_long_trace_is_small(yoke):
    draw = random.Random(1)
    rows = (f"{i},{50 * i},{draw.randint(1, 180)},{draw.randint(1, 2)}\n" for i in range(50_000))
    page = page_of(yoke, "job,submit,duration,gpus\n" + "".join(rows), COSTS)
    assert "optimistic" in page
    assert "The losers alone" in page
    assert len(page) < 100_000


def test_a_fall_has_the_same_minus_sign_in_the_summary_and_on_the_page(yoke):
    yoke.write("t.csv", "job,submit,duration,gpus\na,0,100,1\nb,0,10,1\nc,0,100,1\nd,1,50,2\n")
    summary = yoke.run("remote simulate t.csv --nodes 2 --gpus-per-node 2 --report p.html").stdout
    for text in (summary, (yoke.folder / "p.html").read_text()):
        assert "\N{MINUS SIGN}33.33%" in text
        assert "-33.33%" not in text
