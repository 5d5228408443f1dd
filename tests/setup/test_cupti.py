import pytest

from setup import build, toolkit, wheels


@pytest.fixture
def pip(machine, monkeypatch):
    """Lists what pip was asked for, and fails while `offline` is among its entries."""
    machine.build_tools()
    asked = []

    def install(checkout, arguments):
        asked.append(arguments[-1])
        if "offline" in asked:
            return False
        (target,) = (word.split("=", 1)[1] for word in arguments if word.startswith("--target="))
        (checkout.tools / target).mkdir(parents=True)
        return True

    monkeypatch.setattr(wheels, "install", install)
    return asked


@pytest.mark.parametrize("place", ["include", "extras/CUPTI/include"])
def test_a_toolkits_own_cupti_is_used(machine, checkout, pip, place):
    build.configure(checkout, "release", machine.nvcc("12.8", cupti=place))
    assert pip == []
    assert "CUPTI" not in machine.calls("cmake")[-1]


@pytest.mark.parametrize(
    ("release", "pin", "inside"),
    [
        ("12.4", "nvidia-cuda-cupti-cu12==12.4.*", "nvidia/cuda_cupti"),
        ("13.1", "nvidia-cuda-cupti==13.1.*", "nvidia/cu13"),
    ],
)
def test_the_matching_wheel_is_fetched_once(machine, checkout, pip, release, pin, inside):
    for _ in range(2):
        build.configure(checkout, "release", machine.nvcc(release, cupti=None))
        (folder,) = checkout.tools.iterdir()
        assert f"-DCUDACOST_CUPTI_ROOT={folder / inside} " in machine.calls("cmake")[-1]
    assert pip == [pin]


def test_the_sanitizer_api_is_fetched_where_the_toolkit_lacks_it(machine, checkout, pip):
    build.configure(checkout, "release", machine.nvcc("12.4", sanitizer=False))
    (folder,) = checkout.tools.iterdir()
    assert pip == ["nvidia-cuda-sanitizer-api-cu12==12.4.*"]
    assert f"_SANITIZER_ROOT={folder}/nvidia/cuda_sanitizer_api " in machine.calls("cmake")[-1]


def test_a_failed_download_is_told_and_not_repeated(machine, checkout, pip, capsys):
    pip.append("offline")
    nvcc = machine.nvcc("13.0", cupti=None)
    for _ in range(2):
        build.configure(checkout, "release", nvcc)
        line = capsys.readouterr().err.splitlines()[-1]
        assert "no kernel timer and no check for work on other streams" in line
        assert "--preset" in machine.calls("cmake")[-1]
        assert "CUPTI" not in machine.calls("cmake")[-1]
    assert pip == ["offline", "nvidia-cuda-cupti==13.0.*"]

    pip.clear()
    (checkout.tools / line.partition("delete ")[2]).unlink()
    build.configure(checkout, "release", nvcc)
    assert "-DCUDACOST_CUPTI_ROOT=" in machine.calls("cmake")[-1]


def test_a_downloaded_toolkit_brings_cupti(checkout, pip, monkeypatch):
    monkeypatch.setattr(wheels, "install", lambda _, arguments: pip.extend(arguments))
    with pytest.raises(toolkit.SetupError):
        toolkit.download(checkout, [])
    assert "nvidia-cuda-cupti==13.0.85" in pip
