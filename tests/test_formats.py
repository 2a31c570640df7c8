"""The command line on files that pandas, Polars, pyarrow, openpyxl and NumPy write and read."""

import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

X = np.random.default_rng(0).normal(size=(60, 3)).round(6) + np.arange(60)[:, None] % 3 * 8
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
LISTS = {"list": pa.list_(pa.float64()), "fixed list": pa.list_(pa.float64(), 3)}


def write_old_workbook(name):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(FRAME), *X.tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(name)


WRITERS = {
    "t.xlsx": lambda name: FRAME.to_excel(name, startrow=2, startcol=1),
    "t.ods": lambda name: FRAME.to_excel(name, index=False),
    "t.xls": write_old_workbook,
    "index.csv": lambda name: pd.DataFrame(X, index=np.arange(60) * 7).to_csv(name),
    "savetxt.txt": lambda name: np.savetxt(name, X, header="a b c"),
    "c.npy": lambda name: np.save(name, X),
    "fortran.npy": lambda name: np.save(name, np.asfortranarray(X.astype(">f8"))),
    "pandas.parquet": lambda name: FRAME.set_index(np.arange(60) * 7).to_parquet(name),
    "polars.parquet": lambda name: pl.DataFrame(X).write_parquet(name),
    **{
        f"{codec}.parquet": lambda name, codec=codec: FRAME.to_parquet(
            name, compression=codec, row_group_size=25
        )
        for codec in ["gzip", "brotli", "lz4"]
    },
    **{
        f"{label}.parquet": lambda name, kind=kind: pq.write_table(
            pa.table({"embedding": pa.array(X.tolist(), kind)}), name
        )
        for label, kind in LISTS.items()
    },
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_result(command, name):
    FRAME.to_csv("clean.csv", index=False)
    expected = command("kmeans", "clean.csv", "-k", 4, "-o", "clean.npy")
    WRITERS[name](name)
    found = command("kmeans", name, "-k", 4, "-o", "labels.npy")
    assert found["inertia"] == pytest.approx(expected["inertia"], rel=1e-12)
    assert np.array_equal(np.load("labels.npy"), np.load("clean.npy"))


def varied_table():
    moment = datetime(2024, 3, 1, 12, 30)
    return pa.table(
        {
            "id": pa.array([2**63 + 5, 7, 9], pa.uint64()),
            "code": ["00123", None, "=1+1"],
            "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
            "day": [date(2024, 3, 1), None, date(1850, 1, 1)],
            "seen": pa.array([moment] * 3, pa.timestamp("ns", "Europe/Paris")),
            "clock": [time(8, 15)] * 3,
            "wait": [timedelta(seconds=5)] * 3,
            "price": [Decimal("-1.50"), Decimal("0.05"), Decimal("12.00")],
            "tags": [["x", "y"], [], None],
            "place": [{"name": "n", "open": True}] * 3,
            "vector": pa.array([[0.5, 1], [0.25, 1], [9, 9]], pa.list_(pa.float32(), 2)),
        }
    )


def test_parquet_columns_pass_through_with_their_types(command):
    pq.write_table(varied_table(), "t.parquet", row_group_size=2)
    found = command(
        "kmeans", "t.parquet", "--sizes", "2,1", "--columns", "vector", "-o", "o.parquet"
    )
    assert found["columns"] == ["vector"]
    assert pq.read_table("o.parquet").drop_columns("cluster").equals(pq.read_table("t.parquet"))
    assert pl.read_parquet("o.parquet")["cluster"].to_list() == [0, 0, 1]


def test_parquet_cells_keep_their_meaning_as_text(command):
    pq.write_table(varied_table(), "t.parquet")
    command("kmeans", "t.parquet", "-k", 1, "--columns", "price", "-o", "o.csv")
    rows = pd.read_csv("o.csv", dtype=str, keep_default_na=False)
    assert list(rows.loc[0, ["id", "code", "day", "clock", "price", "tags"]]) == [
        str(2**63 + 5), "00123", "2024-03-01", "08:15:00", "-1.50", '["x", "y"]'
    ]  # fmt: skip
    assert pd.Timestamp(rows.loc[0, "seen"]) == varied_table()["seen"][0].as_py()
    assert list(rows["code"][1:]) == ["", "'=1+1"]


def test_a_missing_or_short_embedding_is_named(command):
    pq.write_table(pa.table({"e": [[1.0, 2.0], None, [3.0, 4.0]]}), "t.parquet")
    assert "row 2" in command("kmeans", "t.parquet", "-k", 1, status=2)
    command("kmeans", "t.parquet", "-k", 1, "--missing", "skip", "-o", "o.parquet")
    assert pq.read_table("o.parquet")["cluster"].to_pylist() == [0, None, 0]
    pq.write_table(pa.table({"x": [0.5, 1.5], "e": [[1.0, 2.0], [3.0]]}), "t.parquet")
    assert "different lengths" in command("kmeans", "t.parquet", "-k", 1, status=2)


def test_excel_cells_keep_their_types_and_number_formats(command):
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet("Data")
    sheet.append(["code", "day", "clock", "share", "ok"])
    for row in range(6):
        sheet.append([f"00{row}", datetime(2024, 1, 1 + row), time(8, row), row / 8, True])
        sheet.cell(row + 2, 4).number_format = "0.0%"
    book.save("t.xlsx")
    assert command("kmeans", "t.xlsx", "-k", 2, "-o", "o.xlsx")["columns"] == ["share"]
    written = openpyxl.load_workbook("o.xlsx")["Data"]
    assert [row[:5] for row in written.values] == list(sheet.values)
    assert written["D3"].number_format == "0.0%"
    assert "Sheet, Data" in command("kmeans", "t.xlsx", "-k", 2, "--sheet", "other", status=2)


def test_text_stays_text_in_excel_and_parquet(command):
    with open("t.csv", "w") as file:
        file.write("id,note,long,x\n00123,=1+1,12345678901234567,1.5\n00124,12,7,2\n")
    for name in ["o.xlsx", "o.parquet"]:
        command("kmeans", "t.csv", "-k", 1, "--columns", "x", "-o", name)
    cells = openpyxl.load_workbook("o.xlsx").active[2]
    assert [cell.value for cell in cells] == ["00123", "=1+1", "12345678901234567", 1.5, 0]
    assert cells[1].data_type == "s"
    first = pq.read_table("o.parquet").to_pylist()[0]
    assert list(first.values()) == ["00123", "=1+1", 12345678901234567, 1.5, 0]


def test_a_workbook_that_unpacks_too_far_is_refused(command):
    FRAME.to_excel("t.xlsx")
    archive = zipfile.ZipFile("t.xlsx", "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/padding.xml", "w") as part:
        for _ in range(300):
            part.write(bytes(2**20))
    assert "unpacks to more than" in command("kmeans", "t.xlsx", "-k", 2, status=2)


@pytest.mark.parametrize("array", [np.zeros((2, 2, 2)), np.array([["a"]]), np.array([{}, {}])])
def test_an_array_that_is_no_table_of_numbers_is_refused(command, array):
    np.save("t.npy", array)
    assert "t.npy" in command("kmeans", "t.npy", "-k", 1, status=2)


def test_excel_codes_keep_their_zeros_and_merged_cells_their_value(command):
    book = openpyxl.Workbook()
    book.active.append(["member", "x", "family"])
    for row, x in enumerate([0.5, 1.5, 9.5, 2.5, 8.5, 9.0]):
        book.active.append([123 + row % 4 * 1000, x, {0: "F1", 3: "F2"}.get(row)])
        book.active.cell(row + 2, 1).number_format = "00000"
    book.active.merge_cells("C2:C4")
    book.active.merge_cells("C5:C7")
    book.save("t.xlsx")
    for name in ["o.csv", "o.xlsx"]:
        found = command("kmeans", "t.xlsx", "-k", 2, "--together", "family", "-o", name)
        assert found["columns"] == ["x"]
    rows = pd.read_csv("o.csv", dtype=str)
    assert rows["member"][0] == "00123"
    assert rows["cluster"][:3].nunique() == rows["cluster"][3:].nunique() == 1
    cell = openpyxl.load_workbook("o.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (123, "00000")


def test_codes_that_look_like_numbers_are_not_merged(command):
    with open("t.csv", "w") as file:
        file.write("part,version,x\n12E3,1.10,1.50\n12000,1.1,2.5\n")
    command("kmeans", "t.csv", "-k", 1, "--id", "version", "--columns", "x", "-o", "o.parquet")
    written = pq.read_table("o.parquet").to_pydict()
    assert list(written.values())[:3] == [["12E3", "12000"], ["1.10", "1.1"], [1.5, 2.5]]


def test_a_named_index_is_passed_over(command):
    FRAME.set_index(pd.Index(np.arange(60) ** 2, name="k")).to_parquet("t.parquet")
    assert command("kmeans", "t.parquet", "-k", 2)["columns"] == ["a", "b", "c"]
