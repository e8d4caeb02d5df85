"""A workbook as spreadsheets save one: texts in a shared table, and a height on each row."""

from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def save_workbook(file, rows):
    places, lines = {}, []
    for number, row in enumerate(rows, start=1):
        cells = (f'<c t="s"><v>{places.setdefault(text, len(places))}</v></c>' for text in row)
        lines.append(f'<row r="{number}" ht="12.8" customHeight="false">{"".join(cells)}</row>')
    sheet = (
        f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{"".join(lines)}</sheetData></worksheet>'
    )
    texts = "".join(f"<si><t>{escape(text)}</t></si>" for text in places)
    Workbook().save(empty := BytesIO())
    with ZipFile(empty) as source:
        parts = {name: source.read(name).decode() for name in source.namelist()}
    parts |= {SHEET: sheet, TEXTS: f'<sst xmlns="{SHEET_MAIN_NS}">{texts}</sst>'}
    if SHARED_STRINGS not in (types := parts["[Content_Types].xml"]):
        listed = f'<Override PartName="/{TEXTS}" ContentType="{SHARED_STRINGS}"/>'
        parts["[Content_Types].xml"] = types.replace("</Types>", f"{listed}</Types>")
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
