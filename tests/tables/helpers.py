import io
import zipfile
from pathlib import Path

import xlsxwriter

from glr_model.data.files.source import Upload
from glr_model.data.register.prepare import prepare
from glr_model.options import TableOptions

TYPED = Path(__file__).parent / "typed"


def prepared(source, target="price", **options):
    return prepare(source, TableOptions(target=target, **options))


def text(content):
    return Upload(content.encode())


def types_of(training):
    return {feature.name: feature.type for feature in training.schema.features}


def reasons_of(training):
    return {column["name"]: column["reason"] for column in training.ignored}


def numbers_of(training, name):
    return training.sales.inputs.numbers[[feature.name for feature in training.schema.numeric].index(name)].tolist()


def cells_of(table):
    return table.frame.to_dict(as_series=False)


def workbook(**sheets):
    """Each sheet is a list of rows."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return Upload(file.getvalue())


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
