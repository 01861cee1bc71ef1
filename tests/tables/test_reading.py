"""How a file is read: its encoding, header and sheet, what is passed over, and what comes back when it is scored."""

import csv
import io
import zipfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import glr_model
from glr_model.data.files.reading import read_table
from glr_model.data.files.source import Upload
from glr_model.errors import InvalidOption, InvalidTable, TooLarge
from glr_model.options import FileOptions
from tests.tables.helpers import TYPED, cells_of, numbers_of, prepared, text, workbook, zipped

CASES = TYPED.with_name("cases")
WORKBOOKS = Path(__file__).with_name("workbooks")


@pytest.fixture(scope="module")
def model():
    return glr_model.fit(TYPED / "clean.csv", target="price", feature_map="linear")


def read(source, wanted=(), **options):
    return read_table(source, wanted=wanted, options=FileOptions.parse(options))


def passed_over(table):
    return [(entry["line"], entry["kind"], entry["text"]) for entry in table.read["passed_over"]]


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("korea_cp949.csv", {"target": "거래금액(만원)"}, 40),
        ("r_row_names.tsv", {"target": "price"}, 40),
        ("no_header.csv", {"target": "2", "header": False}, 40),
        ("somme.csv", {"target": "prix"}, 8),
        ("sales_summary.xlsx", {}, 60),
    ],
)
def test_every_sale_of_a_real_form_of_file_is_found(name, options, rows):
    assert glr_model.inspect(CASES / name, **options)["n_rows"] == rows


@pytest.mark.parametrize(
    ("encoding", "header", "towns"),
    [
        ("cp949", "시군구,전용면적,거래금액", ["강남구 역삼동", "서초구 반포동"]),
        ("cp932", "市区町村名,面積,取引価格", ["千代田区", "さいたま市"]),
        ("gb18030", "小区名称,建筑面积,成交价格", ["朝阳区", "海淀区"]),
        ("cp1251", "Район,Площадь,Цена", ["Центральный", "Ленинский"]),
        ("cp1250", "Město,Užitná plocha,Kupní cena", ["Plzeň", "České Budějovice"]),
        ("cp1252", "Commune,Surface réelle,Valeur foncière", ["Nîmes", "Saint-Étienne"]),
        ("cp1252", "Comune,Superficie,Prezzo", ["Cantù", "Forlì"]),
        ("cp1252", "Comune,Superficie,Prezzo", ["Nardò", "Città di Castello"]),
        ("cp1250", "Oras,Suprafata,Pret", ["Bacău", "Constanţa"]),
        ("utf-16-le", "town,sqft,price", ["Ayr", "Côte Neuve"]),
    ],
)
def test_exports_in_other_encodings(encoding, header, towns):
    content = "\n".join([header, *(f"{towns[row % 2]},{50 + row},{9000 + 71 * row}" for row in range(30))])
    table = read(Upload(content.encode(encoding)))
    assert cells_of(table) == cells_of(read(text(content)))
    assert content.encode(encoding).decode(table.read["encoding"]) == content


@pytest.mark.parametrize(
    ("encoding", "town"),
    [
        *(("cp1252", town) for town in ("Zürich", "Köln", "Nîmes", "Logroño", "Guimarães", "Bodø", "Forlì", "ÉVRY")),
        *(("cp1251", "Новосибирск"), ("cp932", "さいたま市"), ("utf-8", "Zürich"), ("utf-16", "Ayr 😊")),
    ],
)
@pytest.mark.parametrize(("plain", "foreign"), [(2, 1), (10, 10), (20_000, 1)])
def test_one_word_beyond_ascii_is_read_as_written(encoding, town, plain, foreign):
    towns = ["Bern"] * plain + [town] * foreign
    content = "\n".join(["town,sqft,price", *(f"{name},{50 + row},{9000 + row}" for row, name in enumerate(towns))])
    assert cells_of(read(Upload(content.encode(encoding))))["town"] == towns


def test_the_encoding_may_be_named():
    data = Upload("town,price\nŁódź,1\n".encode("iso-8859-2"))
    assert cells_of(read(data, encoding="latin2"))["town"] == ["Łódź"]
    with pytest.raises(InvalidTable, match="not text in utf-8"):
        read(data, encoding="utf-8")
    for name in ("klingon", "zip", "idna"):
        with pytest.raises(InvalidOption, match="encoding"):
            read(data, encoding=name)


@pytest.mark.parametrize(
    "content",
    [
        '"sqft" "price"\n"7" 900 100\n"3" 1500 250\n',
        '"sqft","price"\n"Elm",900,100\n"Oak",1500,250\n',
        "sqft\tprice\n1\t900\t100\n2\t1500\t250\n",
    ],
)
def test_rs_row_names_have_no_name_over_them(content):
    assert cells_of(read(text(content), ["price"]))["price"] == ["100", "250"]


def test_commas_in_every_price_are_not_taken_for_row_names():
    with pytest.raises(InvalidTable, match="Line 2 has 4 cells"):
        read(text("id,sqft,price\n1,900,100,000\n2,1500,250,000\n"))


@pytest.mark.parametrize("source", [CASES / "no_header.csv", workbook(Sales=[["Ayr", 900, 2], ["Elgin", 1500, 3]])])
@pytest.mark.parametrize("wanted", [["2"], ["price"], []])
def test_a_file_with_no_header_is_refused_unless_that_is_said(source, wanted):
    with pytest.raises(InvalidTable, match="no header"):
        read(source, wanted)
    table = read(source, wanted, header=False)
    assert (table.names[:3], len(table) in (2, 40)) == (["1", "2", "3"], True)


def test_names_may_be_numbers():
    for header in ("town,2019,2024", "0,1,2"):
        assert read(text(f"{header}\nAyr,900,100\nElgin,1500,250\n")).names == header.split(",")
    assert read(text("50,100\n7,9\n8,12\n"), header=True).names == ["50", "100"]
    assert read(text("house,price\n2,100\n4,250\n"), ["2"]).names == ["house", "price"]


def test_the_card_lists_what_was_passed_over():
    content = "sep=;\nSales;2024\n\ntown;sqft;price\n;sq ft;€\nAyr;900;100,5\nAyr Total;;100,5\ntown;sqft;price\n"
    content += "Elgin;1500;250\nOban;700;90\nTotal;3100;440,5\nFrom the county's own roll\n"
    card = glr_model.fit(text(content), target="price", feature_map="linear", features=["sqft"]).card
    assert (card["n_rows"], card["read"]["encoding"], card["read"]["sheet"]) == (3, "utf-8", None)
    assert [tuple(entry.values()) for entry in card["read"]["passed_over"]] == [
        (2, "title", "Sales 2024"),
        (5, "notice", "sq ft €"),
        (7, "total", "Ayr Total"),
        (8, "header", "town sqft price"),
        (11, "total", "Total"),
        (12, "notice", "From the county's own roll"),
    ]


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("Somme,3,,130", 4),
        ("Somme,3,40,130", 4),
        ("Somme,9,,360", 3),
        ("Total,,,7", 3),
        ("Totale,3,42,120", 3),
        ("Total,3,,99", 3),
    ],
)
def test_a_label_makes_a_total_only_if_the_figures_agree(last, rows):
    assert len(read(text(f"place,rooms,lot,price\nNord,2,30,100\nOise,4,50,140\nAisne,3,45,120\n{last}\n"))) == rows


def test_text_in_parquet_may_be_marked_as_bytes(tmp_path):
    pl.DataFrame({"town": ["Côte".encode(), None], "shape": [b"\x01\xff", b"\xfe"]}).write_parquet(tmp_path / "file")
    assert cells_of(read(tmp_path / "file")) == {"town": ["Côte", None], "shape": ["[…]", "[…]"]}


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_saved_by_libreoffice(kind):
    """It counts dates from 1904, and has a wider hidden sheet, a chart, a title, a total and failed formulas."""
    path = WORKBOOKS / f"libreoffice.{kind}"
    table, training = read(path), prepared(path)
    assert (table.read["sheet"], table.read["sheets"]) == ("Sales", ["Old", "Sales", "Chart"])
    assert passed_over(table) == [(2, "title", "Made-up sales"), (13, "total", "Total")]
    assert cells_of(table)["lot"] == [0.125, 0.25, None, None, 0.625, 0.75, 0.875, 1]
    days = [(date(2024, month, 15) - date(1970, 1, 1)).days for month in range(1, 9)]
    assert numbers_of(training, "sold") == numbers_of(training, "deed_date") == days


def test_a_workbook_may_be_in_an_archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.write(WORKBOOKS / "libreoffice.xlsx", "sales.xlsx")
    assert len(read(Upload(file.getvalue()))) == 8


def edited_workbook(old, new):
    with zipfile.ZipFile(WORKBOOKS / "libreoffice.xlsx") as archive:
        return Upload(zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()}))


@pytest.mark.parametrize("error", [b"#SPILL!", b"#ERROR!", b"#GETTING_DATA"])
def test_an_error_in_a_formula_is_one_blank(error):
    assert cells_of(read(edited_workbook(b"#DIV/0!", error))) == cells_of(read(WORKBOOKS / "libreoffice.xlsx"))


def test_a_sheet_that_cannot_be_read_is_not_passed_over():
    with pytest.raises(InvalidTable, match="sheet 'Sales' cannot be read"):
        read(edited_workbook(b't="e"', b't="?"'), ["price"])


def test_a_hidden_sheet_is_read_only_when_named():
    path = WORKBOOKS / "libreoffice.xlsx"
    assert read(path, ["price", "a", "b"]).read["sheet"] == "Sales"
    with pytest.raises(InvalidTable, match="Only hidden sheets hold such a table: 'Old'"):
        read(path, ["a"])
    assert len(read(path, sheet="Old")) == 30


def test_the_sheet_with_most_cells_is_read_and_named():
    read = glr_model.inspect(CASES / "sales_summary.xlsx")["read"]
    assert (read["sheet"], read["sheets"]) == ("Sales", ["Sales", "Summary"])


def scored(model, source, delimiter=",", **options):
    return list(csv.DictReader(io.StringIO(model.predict(source, **options).to_csv().decode()), delimiter=delimiter))


def test_a_house_that_is_only_an_address_comes_back(model):
    with (CASES / "score_addresses_only.csv").open() as file:
        addresses = [row["address"] for row in csv.DictReader(file)]
    assert [row["address"] for row in scored(model, CASES / "score_addresses_only.csv")] == addresses


def test_a_stray_comma_is_the_error_of_its_row(model):
    first, second, third = scored(model, CASES / "score_stray_comma.csv")
    assert first["estimate"] and third["estimate"] and not second["estimate"]
    assert (second["error"][:19], second["baths"]) == ("Line 3 has 6 cells,", "900,1")


@pytest.mark.parametrize("others", [1, 6000])
@pytest.mark.parametrize("after", ["", '"9 Fir St",02139,Cambridge,900,1\n'])
def test_an_open_quote_is_the_error_of_its_row(model, others, after):
    line = "1 Elm St,02139,Cambridge,1850,2\n"
    answer = model.predict(text(f'address,zip,town,sqft,baths\n{line}"{line}{line * others}{after}'))
    assert (len(answer), list(answer.errors)) == (2 + others + bool(after), [1])
    assert answer.errors[1]["message"].startswith("Line 3 opens a quote")


def test_a_line_cut_short_is_the_error_of_its_row(model):
    answer = model.predict(text("zip,town,sqft,baths\n02139,Cambridge,1850,2\n02139,Cambridge,18"))
    assert (len(answer), "cut short" in answer.errors[1]["message"]) == (2, True)


@pytest.mark.parametrize(
    ("name", "separator", "mark"),
    [("european_excel.csv", ";", ","), ("unicode_text.txt", "\t", "."), ("listing_site.csv", ",", ".")],
)
def test_a_scored_file_can_come_back_in_its_own_style(name, separator, mark):
    model = glr_model.fit(TYPED / name, target="price", feature_map="linear")
    answer, rows = model.predict(TYPED / name), scored(model, TYPED / name, separator, like_input=True)
    assert next(iter(rows[0])).startswith("\ufeff") and not answer.to_csv().startswith("\ufeff".encode())
    assert [row["estimate"] for row in rows] == [str(value).replace(".", mark) for value in answer.value.tolist()]
    assert len(rows) == 60


def test_a_large_table_one_row_past_a_limit_is_refused_before_it_is_parsed(monkeypatch):
    source = text("a,b,c,d\n" + "1,2,3,4\n" * 300_000)
    assert len(read_table(source, limits=glr_model.Limits(max_cells=1_200_000))) == 300_000
    monkeypatch.delattr(pl, "read_csv")
    with pytest.raises(TooLarge, match="max_cells"):
        read_table(source, limits=glr_model.Limits(max_cells=1_199_999))


@pytest.mark.parametrize("options", [{}, {"compression": "zstd"}, {"compat_level": pl.CompatLevel.oldest()}])
def test_an_arrow_stream_is_a_table(options):
    frame = pl.DataFrame({"town": pl.Series(["Ayr", None], dtype=pl.Categorical), "price": [1.5, 2.5]})
    frame.write_ipc_stream(file := io.BytesIO(), **options)
    assert cells_of(read(Upload(file.getvalue()))) == frame.to_dict(as_series=False)


def test_an_arrow_stream_that_overstates_a_size_is_refused():
    pl.DataFrame({"price": [1.5] * 77}).write_ipc_stream(file := io.BytesIO())
    overstated = file.getvalue().replace((77).to_bytes(8, "little"), (2**50).to_bytes(8, "little"))
    for data in (overstated, file.getvalue()[:-100]):
        with pytest.raises(InvalidTable, match="damaged"):
            read(Upload(data))
