"""Small office files and PDFs, written by hand."""

import io
import zipfile

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATION}"'
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in members.items():
            package.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def relations(**targets):
    items = (f'<Relationship Id="{k}" Type="{RELATION}/{k}" Target="{v}"/>' for k, v in targets.items())
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(items)}</Relationships>'


def ooxml(main, members):
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types"/>',
            "_rels/.rels": relations(officeDocument=main),
            **members,
            "docProps/core.xml": f"<p {DC}><dc:title>Birds &amp; bees</dc:title></p>",
        }
    )


def paragraph(text):
    return f"<w:p><w:r><w:t>{text[:2]}</w:t></w:r><w:r><w:t>{text[2:]}</w:t></w:r></w:p>"


def docx(text="", markup="", prolog="", parts=()):
    body = f"{prolog}<w:document {WORD}><w:body>{paragraph(text)}{markup}</w:body></w:document>"
    return ooxml("word/document.xml", {"word/document.xml": body, **dict(parts)})


def xlsx(text, shared="", more_rows=""):
    names = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    return ooxml(
        "xl/workbook.xml",
        {
            "xl/workbook.xml": f'<workbook {names}><sheets><sheet name="S" sheetId="1" r:id="worksheet"/>'
            "</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relations(worksheet="sheet.xml"),
            "xl/sheet.xml": f'<worksheet {names}><sheetData><row r="1"><c r="A1" t="inlineStr">'
            f"<is><t>{text}</t></is></c></row>{more_rows}</sheetData></worksheet>",
            "xl/sharedStrings.xml": f"<sst {names}>{shared}</sst>",
        },
    )


def pptx(text):
    names = (
        f'xmlns="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATION}"'
    )
    return ooxml(
        "ppt/presentation.xml",
        {
            "ppt/presentation.xml": f'<presentation {names}><sldIdLst><sldId id="256" r:id="slide"/>'
            "</sldIdLst></presentation>",
            "ppt/_rels/presentation.xml.rels": relations(slide="slide.xml"),
            "ppt/slide.xml": f"<sld {names}><cSld><spTree><sp><txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p>"
            "</txBody></sp></spTree></cSld></sld>",
        },
    )


def odt(text, parts=()):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f'<o:document-content xmlns:o="{ODF}:office:1.0" xmlns:t="{ODF}:text:1.0"><o:body>'
            f"<o:text><t:p>{text}</t:p></o:text></o:body></o:document-content>",
            "meta.xml": f"<m {DC}><dc:title>Birds &amp; bees</dc:title></m>",
            **dict(parts),
        }
    )


def epub(text, parts=(), encoding="utf-8"):
    chapter = (
        f'<?xml version="1.0" encoding="{encoding}"?>'
        f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{text}</p></body></html>'
    )
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": f'<package xmlns="http://www.idpf.org/2007/opf" {DC}><metadata>'
            '<dc:title>Birds &amp; bees</dc:title></metadata><manifest><item id="a" href="a.xhtml" '
            'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
            "a.xhtml": chapter.encode(encoding),
            **dict(parts),
        }
    )


def pdf(*pages, locked=False):
    """Each page is its lines of text, or None for a picture. In the text, \\256 is the fi ligature."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Title(Birds & bees)>>",
    ]
    for page in pages:
        if page is None:
            drawing = "99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        else:
            drawing = "BT /F 12 Tf 14 TL 50 700 Td " + "".join(f"({line})' " for line in page) + "ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    file, table = "%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>" if locked else ""
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{lock}>>"
    return f"{file}{table}{trailer}\nstartxref\n{len(file)}\n%%EOF\n".encode("latin-1")
