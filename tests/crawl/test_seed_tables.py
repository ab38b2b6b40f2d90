import io
import struct
import uuid
import zipfile

import click
import openpyxl
import pytest
import xlwt
from click.testing import CliRunner

from heritrix_py.commands.seed_options import seed_options
from heritrix_py.crawl.seeds import Selection, load_seed_rows
from heritrix_py.errors import BadInput

A, B, C = URLS = ["https://a.test/1", "https://b.test/2", "https://c.test/3"]
TABLE = f"Name,Kind,URL\nCafé,x,{A}\nTwo,y,{B}\nThree,x,{C}\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="seeds", **selection):
        if hasattr(content, "save"):
            content.save(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_seed_rows(files=[tmp_path / name], selection=Selection(**selection))

    return read


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("start", ["", "sep=,\n"])
def test_titles_and_footnotes_are_told_from_the_table(read, encoding, separator, start):
    text = f"{start}Sites\nSource,,https://title.test/\n\n{TABLE},,\n* as of May\n"
    found = read(text.replace(",", separator).encode(encoding))
    assert [(row.url, row.row) for row in found.rows] == [(A, 5), (B, 6), (C, 7)]
    assert found.rows[0].cells == {"Name": "Café", "Kind": "x"}
    assert ["row 2 is above" in found.notes[0], "footnotes" in found.notes[1]] == [True, True]


def test_repeated_bad_and_empty_rows_are_all_accounted_for(read):
    found = read(f"{TABLE}Again,x,{A}\nBad,x,n/a\nLogin,x,https://me:secret@a.test/\nNone,x,\n")
    assert [row.url for row in found.rows] == [A, B, C, A, None, None, None]
    assert len(found.warnings()) == 3
    assert "secret" not in repr(found)
    assert "row 6" in found.warnings()[0]


@pytest.mark.parametrize("column", ["old", "b", "2"])
def test_an_ambiguous_column_is_listed_and_can_be_named(read, column):
    text = f"New,Old\n{A},{B}\n"
    with pytest.raises(BadInput, match=r'A "New" \(1\), B "Old"'):
        read(text)
    assert read(text, column=column).urls == [B]


@pytest.mark.parametrize(("start", "name"), [("URL\n", "s.csv"), ("#maps,mostly\n", "s.txt"), ("", "s.txt")])
def test_a_comma_in_a_listed_url_is_no_separator(read, start, name):
    assert read(f"{start}{A},5\n{B},6\n", name).urls == [f"{A},5", f"{B},6"]


def test_a_url_that_a_separator_may_have_cut_is_pointed_out(read):
    assert "row 5 has more cells" in read(f"{TABLE}Four,x,{A},5\n").notes[0]


def test_the_options_filter_rows(tmp_path):
    @click.command()
    @seed_options
    def show(selection):
        click.echo(" ".join(load_seed_rows(files=[tmp_path / "s"], selection=selection).urls))

    (tmp_path / "s").write_text(TABLE, encoding="utf-8")
    arguments = ["--where", "kind=X", "--where", "Name=Two", "--where", "Name=Three"]
    assert CliRunner().invoke(show, arguments).output.split() == [C]


@pytest.mark.parametrize(
    ("content", "selection", "message"),
    [
        (TABLE, {"column": "URLs"}, 'Did you mean "URL"'),
        (TABLE, {"where": ("Name=Thre",)}, 'Did you mean "Three"'),
        (TABLE, {"where": ("Name",)}, "needs a column and a value"),
        (TABLE.replace("Two", '"Two'), {}, "line 3 has a quotation mark"),
        (b"PK\x03\x04cut", {}, "damaged"),
        (b"\xd0\xcf\x11\xe0cut", {}, "damaged"),
        (zipped({str(n): "" for n in range(5001)}), {}, "at most 5,000 parts"),
        ("<html><p>Log in", {}, "no table"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named(read, content, selection, message):
    with pytest.raises(BadInput, match=message):
        read(content, **selection)


def test_xlsx_links_formulas_and_sheets(read):
    book = openpyxl.Workbook()
    formulas = [
        f'=HYPERLINK("{B}","two")',
        '=HYPERLINK("https://c.test/"&A4,"three")',
        "=HYPERLINK(LOWER(A1))",
    ]
    for row in [["Id", "Link"], [1, "one"], *enumerate(formulas, 2)]:
        book.active.append(row)
    book.active["B2"].hyperlink = A
    assert [row.url for row in read(book).rows] == [*URLS, None]
    book.create_sheet("More").append([B])
    with pytest.raises(BadInput, match=r'several sheets.*"More"'):
        read(book)
    assert read(book, sheet="more").urls == [B]
    assert len(read(book, sheet="*").rows) == 5
    book.active["XFD1048576"] = "stray"
    with pytest.raises(BadInput, match="may span at most"):
        read(book)


def test_xls_formulas(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sites")
    links = [A, xlwt.Formula(f'HYPERLINK("{B}";"two")'), xlwt.Formula('HYPERLINK("https://c.test/"&A3;"x")')]
    for row, link in enumerate(links):
        sheet.write(row, 0, row + 1)
        sheet.write(row, 1, link)
    assert read(book).urls == URLS


def test_xls_hyperlinks_and_filled_down_formulas(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sites")
    for row, label in enumerate(["one", "two", "three"]):
        sheet.write(row, 0, URLS[row][8:] if row else "first")
        sheet.write(row, 1, label)
    # xlwt writes neither record, so they go in before the sheet's last.
    address = (A + "\0").encode("utf-16-le")
    link = struct.pack("<4H", 0, 0, 1, 1) + uuid.UUID("79eac9d0-baf9-11ce-8c82-00aa004ba90b").bytes_le
    link += struct.pack("<II", 2, 3) + uuid.UUID("79eac9e0-baf9-11ce-8c82-00aa004ba90b").bytes_le
    link += struct.pack("<I", len(address)) + address
    tokens = b"\x17\x08\x00https://" + b"\x4c\x00\x00\xff\xc0" + b"\x08\x42\x01\x67\x01"
    shared = struct.pack("<HHBB2xH", 1, 2, 1, 1, len(tokens)) + tokens
    added = b"".join(
        struct.pack("<HH", kind, len(body)) + body for kind, body in [(0x1B8, link), (0x4BC, shared)]
    )
    stream = book.get_biff_data()
    xlwt.CompoundDoc.XlsDoc().save(data := io.BytesIO(), stream[:-4] + added + stream[-4:])
    assert read(data.getvalue(), column="B").urls == URLS


ODS = f"""<document xmlns="urn:any"><table name="S">
<table-row number-rows-repeated="2"><table-cell number-columns-repeated="1024"/></table-row>
<table-row><table-cell><p>{A}</p></table-cell></table-row>
<table-row><table-cell><p><a href="{B}">two</a></p></table-cell></table-row>
<table-row><table-cell formula='of:=HYPERLINK("{C}";"x")'><p>x</p></table-cell></table-row>
<table-row number-rows-repeated="1048000"><table-cell/></table-row></table></document>"""


@pytest.mark.parametrize(
    "content",
    [
        zipped({"content.xml": ODS}),
        f'<table><tr><td rowspan=2>x<td>{A}<tr><td><a href="{B}">two</a><tr><td>y<td>{C}</table>',
        f'Name,Link\na,{A}\nb,"=HYPERLINK(""{B}"",""two"")"\nc,=HYPERLINK("{C}","three")\n',
        f"My sites\nURL\n{A}\n{B}\n{C}\n",
        f"{A},The first\n{B},The second\n{C},The third\n",
        f'<?xml version="1.0"?><Workbook xmlns="urn:any"><Worksheet><Row><Cell><Data>{A}</Data></Cell></Row>'
        f'<Row><Cell HRef="{B}"/></Row><Row><Cell HRef="{C}"/></Row></Worksheet></Workbook>',
    ],
    ids=["ods", "html", "csv formulas", "one column", "no headings", "excel xml"],
)
def test_a_format_is_told_by_its_content(read, content):
    assert read(content).urls == URLS


def excel_xml(reference):
    link = f"""<Cell Formula='=HYPERLINK("https://c.test/"&amp;{reference},"RC1")'/>"""
    three = "<Cell><Data>3</Data></Cell>"
    rows = f"<Row><Cell><Data>x</Data></Cell>{link}{three}</Row><Row>{three}</Row>"
    return f'<Workbook xmlns="urn:any"><Worksheet>{rows}</Worksheet></Workbook>'


@pytest.mark.parametrize(
    "content",
    [
        'x,"=HYPERLINK(""https://c.test/""&C1)",3\n',
        """<table><tr><td>x<td x:fmla='=HYPERLINK("https://c.test/"&C1)'>three<td>3</table>""",
        *map(excel_xml, ["RC3", "RC[1]", "R1C3", "R[1]C[-1]"]),
    ],
    ids=["csv", "html", "fixed column", "relative column", "fixed cell", "relative cell"],
)
def test_a_formula_may_refer_to_a_later_cell(read, content):
    assert read(content, column="B").urls == [C]


def test_bookmarks_keep_their_folders(read):
    text = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><H3>News</H3>
    <DL><p><DT><A HREF="{A}">One</A></DL><p>
    <DT><A HREF="place:recent">Recent</A><DT><A HREF="{B}">Two</A></DL>"""
    assert [row.url for row in read(text).rows] == [A, None, B]
    assert read(text, where=("Folder=News",)).urls == [A]


def test_a_regulators_sheet(shared_data):
    found = load_seed_rows(files=[shared_data / "seeds" / "ema-medicines-2018.xlsx"])
    assert (len(found.urls), found.warnings()) == (1562, [])
    assert (found.rows[0].row, found.rows[0].cells["Medicine name"]) == (10, "Simponi")
