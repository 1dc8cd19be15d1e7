import pytest
from platformdirs import user_data_path

from journal.base.home import Home


@pytest.mark.parametrize("chosen", ["", "data"])
def test_the_default_data_folder_is_the_platforms(scratch_home, monkeypatch, chosen):
    monkeypatch.delenv("JOURNAL_HOME", raising=False)
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    user_data_path("journal", appauthor=False).mkdir(parents=True)
    if chosen:
        monkeypatch.setenv("XDG_DATA_HOME", str(scratch_home / chosen))
    assert Home.from_environment() == Home(user_data_path("journal", appauthor=False))
