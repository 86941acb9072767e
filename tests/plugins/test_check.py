"""sparsetune check, on our kernels and on planted faults."""

import json
import re

import pytest


def broken(output):
    """Each broken promise, with the rows, columns and entries of its smallest matrix."""
    found = re.findall(r"broken: (.*)\n.*\n.*matrix: (\d+) x (\d+) with (\d+)", output)
    return {promise: tuple(map(int, size)) for promise, *size in found}


@pytest.fixture
def check(sparsetune, plugin):
    def run(*kernels, code, options=(), env=None):
        globs = [f"--kernels={kernel}" for kernel in kernels]
        return sparsetune("check", plugin("planted_cpu"), *globs, *options, code=code, env=env)

    return run


def test_our_kernels_are_checked_in_each_operation(sparsetune, device):
    output = sparsetune("check", "--device", device, "--kernels", "coo_atomic").stdout
    assert re.search(r"coo_atomic \(\w+ spmv\): ok", output)
    output = sparsetune("check", "--device", "cpu", "--op", "spmm", "--kernels", "csr").stdout
    assert re.match(r"csr \(cpu spmm\): ok.*\n\n0 of 1 kernel failed", output)


@pytest.mark.parametrize("op", ["sptrsv", "ilu0", "ic0"])
def test_solves_and_factorisations_are_checked(sparsetune, op):
    output = sparsetune("check", "--device", "cpu", "--op", op, "--kernels", "csr").stdout
    assert re.match(rf"csr \(cpu {op}\): ok; 1 variant, \d+ trials, 0 declined\n", output)


def test_a_plugin_is_checked_alone_and_on_its_own_device(sparsetune, plugin, device):
    kind = device.split(":")[0]
    output = sparsetune("check", plugin(f"{kind}_plugin")).stdout
    assert output.startswith(f"mine ({kind} spmv, from {kind}_plugin.so): ok")
    assert "0 of 1 kernel failed" in output


def test_a_plugins_solves_are_checked(sparsetune, plugin):
    output = sparsetune("check", plugin("solve_cpu"), code=1).stdout
    for name in ("direct", "copying"):
        assert re.search(rf"{name} \(cpu sptrsv, from solve_cpu.so\): ok;.* 0 declined", output)
    assert "forward (cpu sptrsv, from solve_cpu.so): FAILED" in output
    [(promise, (_, _, entries))] = broken(output).items()
    assert ("solved exactly" in promise, entries) == (True, 1)
    assert "triangle=upper: y[" in output


def test_a_plugins_factorisations_are_checked(sparsetune, plugin):
    output = sparsetune("check", plugin("factor_cpu"), code=1).stdout
    for op in ("ilu0", "ic0"):
        assert re.search(rf"entries \(cpu {op}, from factor_cpu.so\): ok;.* 0 declined", output)
    assert "careless (cpu ilu0, from factor_cpu.so): FAILED" in output
    [promise] = broken(output)
    assert "the first broken row is reported" in promise


def test_the_smallest_failing_matrix_is_shown_and_saved(check, sparsetune):
    output = check("wrong", code=1, options=["--out", "failing"]).stdout
    [(rows, _, entries)] = broken(output).values()
    assert (rows, entries) == (1, 33)  # the kernel is right up to 32
    saved = json.loads(sparsetune("info", "failing/wrong-cpu-spmv-1.mtx", "--json").stdout)
    assert saved["rows"] == 1


def test_json_gives_each_kernel_and_its_smallest_matrices(check, tmp_path):
    output = check("wrong", "right", code=1, options=["--json", "--out", "failing"]).stdout
    kernels = {kernel["kernel"]: kernel for kernel in json.loads(output)}
    assert {name: k["failed"] for name, k in kernels.items()} == {"wrong": True, "right": False}
    assert [broken["nnz"] for broken in kernels["wrong"]["broken"]] == [33]
    assert (tmp_path / "failing/wrong-cpu-spmv-1.mtx").exists()


def test_each_broken_promise_has_its_own_matrix(check):
    sizes = broken(check("sloppy", code=1).stdout)
    assert sizes.keys() == {"alpha and beta are exact", "nothing outside y is written"}
    assert sizes["nothing outside y is written"] == (3, 1, 1)
    assert sizes["alpha and beta are exact"] <= (2, 1, 1)


def test_a_crash_or_a_hang_is_a_finding_and_the_check_goes_on(check):
    output = check("crashes", "hangs", "no_graph", code=1, options=["--time-limit", 1]).stdout
    assert broken(output) == {"it does not crash": (5, 1, 1), "it finishes": (1, 1, 1)}
    assert re.search(r"no_graph .*: ok", output)


def test_a_research_kernel_is_excused_only_what_it_declares(check):
    assert "0 of 5" in check("plain", "adds", "no_graph", "*block", code=0).stdout
    assert "y is not read" in check("adds_unsaid", code=1).stdout


def test_a_kernel_is_held_to_the_tolerance_that_it_declares(check):
    kernels = json.loads(check("mixed*", code=1, options=["--json"]).stdout)
    assert len(kernels) == 5
    assert {k["kernel"] for k in kernels if not k["failed"]} == {"mixed", "mixed_spmm"}


def test_declining_everything_is_no_pass(check):
    assert "prettier matrix" in check("declines", code=1).stdout


def test_what_cannot_be_checked_is_bad_usage(check):
    assert "'nothing' matches no" in check("nothing", code=2).stderr
    assert "version 99" in check(code=2, env={"PLANTED_LOADING": "version"}).stderr


def test_faults_on_a_gpu_are_findings(sparsetune, plugin, gpu):
    kernels = "--kernels=adds", "--kernels=waits*"
    output = sparsetune("check", plugin("planted_cuda"), *kernels, code=1).stdout
    assert re.findall(r"^(\w+) .*: ok", output, re.MULTILINE) == ["adds", "waits"]
    assert re.search(r"waits_unsaid .*FAILED.*\n.*\n.*without an error\n.*captur", output)
