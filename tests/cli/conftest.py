import pytest

from scenetrace.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command in a scratch folder, giving its exit status, stdout and stderr."""
    monkeypatch.setenv("SCENETRACE_STARTER", "false")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return end.value.code, *capsys.readouterr()

    return run
