import shutil

from fl import plugins


def write_plug_in(folder, number):
    folder.mkdir(exist_ok=True)
    (folder / f"helper_of_{folder.name}.py").write_text(f"NUMBER = {number}\n")
    (folder / "main.py").write_text(f"from helper_of_{folder.name} import NUMBER\n")
    return f"{folder}/main.py:NUMBER"


def test_a_packed_plug_in_loads_where_its_files_are_missing(tmp_path):
    reference = write_plug_in(tmp_path / "shipped", 7)
    sources = plugins.pack(reference)
    shutil.rmtree(tmp_path / "shipped")
    plugins.adopt(sources)
    assert plugins.load(reference) == 7


def test_an_edited_neighbour_changes_the_fingerprint_and_is_read_anew(tmp_path):
    reference = write_plug_in(tmp_path / "edited", 1)
    before = plugins.fingerprint(reference)
    assert plugins.load(reference) == 1
    write_plug_in(tmp_path / "edited", 2)
    assert (plugins.fingerprint(reference), plugins.load(reference)) == (before, 1)  # not within a run
    plugins.refresh()
    assert plugins.fingerprint(reference) != before
    assert plugins.load(reference) == 2
