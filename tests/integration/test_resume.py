"""benchmark_resume on the embedded lab. tests/unattended resumes after real faults."""

from tests.support.playbooks import ONE_SHORT_TRIAL, benchmark


def test_a_resumed_run_measures_only_what_is_missing_as_it_was_first_asked(tmp_path):
    assert "holds no run of 2n-veth that can be resumed" in benchmark(tmp_path, "2n-veth", benchmark_resume=True).output
    first = benchmark(
        tmp_path, "2n-veth", benchmark_tests="ethip4-ip4base", benchmark_frames=[64, 128], **ONE_SHORT_TRIAL
    )
    lost, kept = sorted(first.folder.glob("tests/**/*.json"))
    before = kept.read_bytes()
    lost.write_text("{")

    for name, value in (("benchmark_frames", 64), ("netns_lab_limit_pps", 5000)):
        refused = benchmark(tmp_path, "2n-veth", benchmark_resume=True, **{name: value})
        assert f"{name} is not what it was" in refused.output

    resumed = benchmark(tmp_path, "2n-veth", benchmark_resume=first.folder.resolve().name, benchmark_frames="64, 128")
    assert resumed.code == 0, resumed.output
    assert "which has 1 of 2 results" in resumed.output
    assert kept.read_bytes() == before
    assert [len(result["trials"]) for result in resumed.results] == [1, 1]
    assert len(list(tmp_path.glob("[0-9]*"))) == 1

    complete = benchmark(tmp_path, "2n-veth", benchmark_resume="latest")
    assert complete.code == 0, complete.output
    assert "has 2 of 2 results" in complete.output and "trial" not in complete.output.partition("Testbed")[0]
