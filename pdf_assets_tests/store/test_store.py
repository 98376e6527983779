import pytest

from pdf_assets.errors import RunError, UsageError
from pdf_assets.store.store import FORMAT_FILE, Store


def test_a_file_appears_whole_or_not_at_all(tmp_path):
    store = Store(tmp_path).prepare()

    def write_half():
        with store.refused.writing("file") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert not [*store.refused.path.iterdir(), *store.scratch.folder.iterdir()]


def test_only_dead_processes_temporary_files_are_swept(project):
    store = project.store.prepare()
    script = "from pdf_assets.store.store import *; Store(Path('data/store')).scratch.new_path().touch()"
    project.run("python", "-c", script)
    ours = store.scratch.new_path()
    ours.touch()
    assert len(list(store.scratch.folder.iterdir())) == 2
    store.prepare()
    assert list(store.scratch.folder.iterdir()) == [ours]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / FORMAT_FILE).write_text("2\n")
    with pytest.raises(RunError, match="Upgrade"):
        Store(tmp_path)


def test_a_key_cannot_lead_out_of_the_store(tmp_path):
    with pytest.raises(UsageError, match="not a content hash"):
        Store(tmp_path).document("../../elsewhere")
