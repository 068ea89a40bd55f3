import shutil

import pytest

from fl import plugins
from fl.errors import InputError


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


@pytest.mark.parametrize("module", ["twin", "twins.inner"])
def test_plug_ins_whose_neighbours_share_a_name_each_get_their_own(tmp_path, module):
    for number in (1, 2):
        neighbour = tmp_path / f"v{number}" / f"{module.replace('.', '/')}.py"
        neighbour.parent.mkdir(parents=True)
        neighbour.write_text(f"NUMBER = {number}\n")
        late = f"def read():\n    from {module} import NUMBER\n    return NUMBER\n"
        (tmp_path / f"v{number}/main.py").write_text(f"from {module} import NUMBER\n{late}")
    for number in (1, 2, 1):
        location = tmp_path / f"v{number}/main.py"
        assert plugins.load(f"{location}:NUMBER") == plugins.load(f"{location}:read")() == number


def test_a_neighbour_that_an_installed_module_hides_is_refused(tmp_path):
    (tmp_path / "json.py").write_text("NUMBER = 1\n")
    (tmp_path / "main.py").write_text("import json\n")
    with pytest.raises(InputError, match="its neighbour json is hidden"):
        plugins.load(f"{tmp_path}/main.py:json")
