"""Leaks on a real GPU."""

import sys

import pytest
from harness import MIB, PROGRAMS, blames


def test_a_host_leak_is_found(mleak):
    """Needs no GPU. If it fails too, the fault is not in the tracking of one."""
    script = PROGRAMS / "leaky_job.py"
    mleak.trace(sys.executable, script)
    assert blames(mleak.report()["findings"][0], script)


@pytest.mark.gpu
def test_the_doctor_sees_the_gpu_that_pytorch_does(mleak, python_with):
    name = mleak.untraced(
        python_with("torch"), "-c", "import torch; print(torch.cuda.get_device_name())"
    ).stdout
    assert name.strip() in mleak.command("doctor", status=None).stdout


@pytest.mark.gpu
@pytest.mark.parametrize("runtime", ["shared", "static"])
def test_an_nvcc_program_on_real_hardware(mleak, toolkit, runtime):
    source, include = PROGRAMS / "cuda/hardware.cu", mleak.shim.parent.parent / "include"
    options = ["-g", "-arch=native", f"-cudart={runtime}", f"-Xlinker=-rpath,{toolkit}/lib64", f"-I{include}"]
    mleak.untraced(toolkit / "bin/nvcc", *options, source, "-ldl", "-o", "program")
    mleak.trace("./program")
    finding = mleak.report()["findings"][0]
    assert (finding["resource"], finding["bytes"]) == ("gpu", 100 * MIB)
    assert blames(finding, source)
    mleak.trace("./program", "fixed")
    mleak.command("check")


@pytest.mark.gpu
@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_framework_on_real_hardware(mleak, python_with, framework):
    script = PROGRAMS / "cuda/hardware.py"
    mleak.trace(python_with(framework), script, framework)
    finding = mleak.report()["findings"][0]
    assert finding["resource"] == "gpu"
    assert finding["bytes"] == pytest.approx(500 * MIB, rel=0.05)
    assert blames(finding, script)
    mleak.trace(python_with(framework), script, framework, "fixed")
    mleak.command("check")
