import io

import numpy as np
import pandas as pd
import pytest

from fl.data import limits
from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.errors import InputError

CLEAN = """client,age,dose,city,label
North,30,1000.5,Köln,yes
South,50,1000.5,Paris,no
North,,3000.5,Köln,no
South,30,3000.5,Paris,yes
South,50,2000.5,,yes
"""
ROOT = 1.25**0.5
# age, age missing, Köln, Paris, dose
FEATURES = [
    [-1, 0, 1, 0, -ROOT],
    [1, 0, 0, 1, -ROOT],
    [0, 1, 1, 0, ROOT],
    [-1, 0, 0, 1, ROOT],
    [1, 0, 0, 0, 0],
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(io.StringIO(CLEAN))


@pytest.fixture
def loaded(tmp_path):
    def save_and_load(text, **settings):
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(DataSettings(source=str(tmp_path / "data.csv"), **settings))

    return save_and_load


def check_is_the_clean_table(dataset):
    assert dataset.inputs.dtype == np.float32 and np.allclose(dataset.inputs, FEATURES)
    assert dataset.class_names == ("no", "yes") and dataset.labels.tolist() == [1, 0, 0, 1, 1]
    assert dataset.client_names == ("North", "South") and dataset.clients.tolist() == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + GERMAN.replace("\n", "\r\n;;;;\r\n"),
        GERMAN.replace("000,5", ".000,5"),
        GERMAN.replace("000,5", "\u00a0000,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n\n"),
        CLEAN.replace("1000.5", '"1,000.5"').replace("3000.5", "3.0005E3").replace("North,,", "North,n/a,"),
        CLEAN.replace("label", "Label").replace("Paris,no", "PARIS,no"),
        '"Patients, by\nlabel",,,,\n\n' + CLEAN,
        "sep=;\n" + GERMAN,
        FRAME.to_csv(),
        FRAME[FRAME.columns[::-1]].to_csv(index=False),
        FRAME.assign(name=list("vwxyz")).to_csv(index=False),
    ],
)
def test_exports_of_one_table_give_the_same_records(loaded, text):
    check_is_the_clean_table(loaded(text, partition="natural"))


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.set_index("client"), FRAME.convert_dtypes().astype({"city": "category"})]
)
def test_parquet_gives_the_same_records(tmp_path, frame):
    frame.to_parquet(tmp_path / "data.parquet")
    check_is_the_clean_table(load(DataSettings(source=str(tmp_path / "data.parquet"))))


def test_columns_are_named_in_settings(loaded):
    frame = FRAME.rename(columns={"label": "outcome", "client": "site"}).assign(number=range(5))
    settings = {"label_column": "outcome", "client_column": "site", "ignore_columns": ["number"]}
    check_is_the_clean_table(loaded(frame.to_csv(index=False), **settings))


@pytest.mark.parametrize("seed", range(10))
def test_random_numbers_are_read_back_in_either_convention(loaded, seed):
    rng = np.random.default_rng(seed)
    values = (rng.standard_normal((30, 3)) * 10.0 ** rng.integers(-1, 7, size=3)).round(rng.integers(2, 6))
    frame = pd.DataFrame(values, columns=list("abc")).assign(label=np.arange(30) % 3)
    for options in ({}, {"sep": ";", "decimal": ","}, {"sep": ";"}, {"decimal": ","}):
        inputs = loaded(frame.to_csv(index=False, **options)).inputs
        assert np.allclose(inputs, (values - values.mean(axis=0)) / values.std(axis=0), atol=1e-5)


def test_a_mark_that_could_mean_either_is_asked_for(loaded):
    text = "a;label\n1.500;x\n2;y\n3;x\n"
    with pytest.raises(InputError, match=r"row 2, has '1.500' in column 'a'.*data.decimal"):
        loaded(text)
    assert loaded(text, decimal=".").inputs.argmax() == 2
    assert loaded(text, decimal=",").inputs.argmax() == 0


def test_names_that_look_like_numbers_or_gaps(loaded):
    dataset = loaded("client,a,label\n007,1,10\nNA,2,2.0\n7,3,2\n")
    assert set(dataset.client_names) == {"007", "7", "NA"} and dataset.class_names == ("2", "10")
    assert loaded("a,label\n1,None\n2,mild\n").class_names == ("None", "mild")


def test_dates_are_numbers_and_codes_may_be_categories(loaded):
    text = "code,day,label\n1,2024-02-28,x\n1,2024-03-01,y\n2,2024-03-01,x\n2,2024/02/28,y\n"
    assert loaded(text, text_columns=["code"]).inputs.tolist() == [
        [1, 0, -1],
        [1, 0, 1],
        [0, 1, 1],
        [0, 1, -1],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (CLEAN.partition("\n")[0], "no rows"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.replace("label", "outcome"), "client, age, dose, city, outcome. Set data.label_column"),
        (CLEAN.replace("dose", "Age"), "two columns called 'Age'"),
        ("Title\n\n" + CLEAN.replace("2000.5", "<5"), "row 8, has '<5' in column 'dose'"),
        (CLEAN.replace("2000.5", "2000,5"), "row 6, has 'yes' in column '6'"),
        (CLEAN.replace("2000.5", "2,000,5"), "line 6"),
        (CLEAN.replace("2000.5", "1e999"), "finite"),
        (CLEAN.replace("Paris,no", "Paris,"), "row 3, has nothing in column 'label'"),
        (CLEAN.replace("Paris,no", "Paris,Yes"), "'Yes' in column 'label'. Other rows have 'yes'"),
        (CLEAN + "Total,160,10002.5,,5\n", "row of totals"),
        ("a,label\n1,0\n2,1\n3,NA\n", "row 4, has 'NA'"),
        ("a,label\n01/02/2024,x\n03/02/2024,y\n", "Write dates as"),
        ("client,label\na,x\nb,y\n", "no column to learn from"),
        ("a,label\n" + "".join(f"1,{row}.5\n" for row in range(30)), "does not hold classes"),
    ],
)
def test_faults_name_their_cause(loaded, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(text)


def test_too_many_rows_are_refused(loaded, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDS", 4)
    FRAME.to_parquet(tmp_path / "data.parquet")
    with pytest.raises(InputError, match="5 records"):
        load(DataSettings(source=str(tmp_path / "data.parquet")))
    with pytest.raises(InputError, match="5 records"):
        loaded(CLEAN)
