"""Random stream programs get the verdict of a brute-force oracle, and the history stays bounded.

STREAM_SEEDS=FIRST-LAST picks other programs.
"""

import os

import pytest
from generate_streams import generate, repeated_steps, varied_steps
from harness import Run, build
from hazards import SOURCES, checks, program, reductions, watched

FIRST_SEED, LAST_SEED = map(int, os.environ.get("STREAM_SEEDS", "1-60").split("-"))
TOO_MUCH = "too much unfinished work to keep its order"
TOO_MANY_STREAMS = "too many live streams"  # for naming a fault


def run_scenario(scenario: str, *words: str, script: str = "") -> Run:
    ptx = build(SOURCES / "stream_kernels.cu", "-ptx", "-arch=compute_90")
    env = {"DRYRUN_DEVICE_COUNT": "2", "CUWHY_CHECKS": "-unwritten-memory"}
    done = watched(program("stream_script.c"), scenario, ptx, *words, env=env, input=script)
    assert done.status == 0, done.stderr
    return done


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
@pytest.mark.parametrize("steps", [varied_steps, repeated_steps])
def test_verdicts_agree_with_the_oracle(steps, seed: int) -> None:
    correct, faulty = generate(steps(seed))
    done = run_scenario("script", script="\n".join(correct))
    assert (checks(done), reductions(done)) == ([], {}), done.stderr
    for lines in faulty:  # all but the last step is a part of the correct program
        assert set(checks(run_scenario("script", script="\n".join(lines)))) == {"stream-race"}, (
            lines
        )


def test_most_kinds_of_step_are_seen_to_race() -> None:
    faulty = [lines for seed in range(1, 31) for lines in generate(varied_steps(seed))[1]]
    last_verbs = {lines[-1].split()[0] for lines in faulty}
    assert last_verbs >= {"kernel", "copy", "rows", "upload", "download", "release", "replay"}


def test_ten_million_operations_on_a_thousand_streams_leave_memory_flat_and_checks_whole() -> None:
    done = run_scenario("thousand_streams", "faulty")
    assert done.summary["calls"] > 10_000_000
    assert (checks(done), set(reductions(done))) == (["stream-race"], {TOO_MANY_STREAMS})
    assert "cuMemsetD32Async" in done.findings[0]["message"]
    kilobytes = [int(line) for line in done.stdout.split()]
    assert kilobytes[-1] - kilobytes[2] < 1024, kilobytes


@pytest.mark.parametrize(
    ("scenario", "reduced"),
    [
        ("past_the_cap_on_streams", {TOO_MUCH, TOO_MANY_STREAMS}),
        ("past_the_cap_on_one_stream", {TOO_MUCH}),
        ("past_the_cap_on_buffers", {TOO_MUCH}),
        ("short_lived_streams", set()),
    ],
)
def test_a_cap_is_said_raises_no_false_alarm_and_ends_at_a_wait(
    scenario: str, reduced: set[str]
) -> None:
    done = run_scenario(scenario)
    assert (checks(done), set(reductions(done))) == ([], reduced)
    assert checks(run_scenario(scenario, "faulty")) == ["stream-race"]
