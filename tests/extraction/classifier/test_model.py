import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mia.config.errors import UsageError
from mia.extraction.classifier.model import (
    BUILTIN_MODEL_PATH,
    ClassifierModel,
    address_probability,
    get_user_model_path,
    holds_address,
)
from mia.extraction.page import Page

ARTICLE = "<p>The committee met 14 times in 2019 and spent $3,200 on 45 projects, up 12% since May 3, 2018.</p>" * 20

WITH_POSTCODE = [
    "Lindenstraße 12<br>56068 Koblenz",
    "Am Alten Hafen 3, 27568 Bremerhaven",
    "Hinterm Esel 7 56068 Koblenz",
    "Kirchengasse 4/2/11, A-1070 Wien",
    "Oberdorf 17, 6991 Riezlern",
    "<b>Ober</b>dorf <i>1</i>7, 6991 Riezlern",
    "Seefeldstr. 8, CH-8008 Zürich",
    "Rue du Seyon 5, 2000 Neuchâtel",
    "Via Nassa 21, 6900 Lugano",
    "1200 N. Orchard, Boise, ID 83706",
    "One Harbor Plaza, Portland, ME 04101",
    "PO Box 77, Helena, MT 59624",
    "220 King St W, Toronto, ON M5H 1K4",
    "1450, rue Sainte-Catherine Ouest, Montréal (Québec) H3G 1S6",
    "Rose Cottage, Mill Lane, Ambleside LA22 9AB",
    "14 Baggot Street Lower, Dublin 2, D02 X285",
    "Main Street, Kenmare, Co. Kerry, V93 E2C4",
    "Shop 3, 88 Pitt St, Sydney NSW 2000",
    "12 bis, avenue des Ternes<br>75017 PARIS",
    "5 impasse du Moulin 33000 Bordeaux",
    "Meir 50, 2000 Antwerpen",
    "Chaussée de Wavre 112, 1050 Ixelles",
    "Prinsengracht 263-2, 1016 GV Amsterdam",
    "Spaarne 16, 2011 CH Haarlem",
    "via dei Mille, 14 - 40121 Bologna (BO)",
    "C/ de la Luna, 9, 2º izq., 28004 Madrid",
    "Avda. de América s/n, 41007 Sevilla",
    "ul. Długa 5/7, 31-147 Kraków",
    "Piotrkowska 104<br>90-926 Łódź",
    "Rua das Flores, nº 28, 4050-262 Porto",
    "<span>Lindenweg</span> <span>4</span>,&nbsp;<span>56068</span>&nbsp;<span>Koblenz</span>",
    "Lindenstra&szlig;e&nbsp;12\n      <br />\n      56068&nbsp;Koblenz",
]
WITHOUT_POSTCODE = [
    "Besuchen Sie uns in der Lindenstraße 12 in Koblenz.",
    "Koblenz, Am Plan 3",
    "Kirchengasse 4, Wien",
    "We are at 410 Cedar Avenue in Duluth.",
    "201 S. Main, Hutchinson, KS",
    "7 Market Place, Thirsk",
    "22 Quay Street, Galway",
    "310 Lygon St, Carlton VIC",
    "au 8 rue des Lilas à Nantes",
    "Veldstraat 31, Gent",
    "Oudegracht 99 te Utrecht",
    "Piazza San Carlo 2, Torino",
    "Calle Mayor 14, Zaragoza",
    "ul. Floriańska 3, Kraków",
    "Praça do Comércio 8, Lisboa",
]


@pytest.mark.parametrize("address", WITH_POSTCODE + WITHOUT_POSTCODE)
def test_long_page_with_one_address_is_positive(address):
    assert holds_address(Page(f"{ARTICLE}<footer>{address}</footer>"))


@pytest.mark.parametrize(
    "html",
    [
        "",
        ARTICLE,
        "<dl><dd>962 <dfn>Topics</dfn></dd><dd>6769 <dfn>Posts</dfn></dd></dl>",
        "<li>Spring 2016 Show</li><li><time>March 9, 2016</time> <a>Autumn Preview</a></li>",
        "<p>Version 12 – February 27, 2016 Release Notes</p>",
        "<p>Vote in the 2026 XY Reader Awards</p>",
        "<p>© 2021 AB Media. Call 555-0100.</p>",
        "<script>var a = '<b>12 Mill Lane, Leeds LS1 4AB</b>'</script><style>a>b{top:12345 Px}</style><p>Hello</p>",
    ],
)
def test_page_without_address_is_negative(html):
    assert not holds_address(Page(html))


def test_plain_text_and_text_after_self_closing_svg_are_classified():
    assert holds_address(Page("12 Mill Lane, Leeds"))
    assert holds_address(Page("<svg/><p>12 Mill Lane, Leeds</p>"))


def test_probability_increases_with_features():
    pages = [ARTICLE, "<p>12 Mill Lane</p>", "<p>12 Mill Lane, Leeds LS1 4AB</p>"]
    without_address, with_street, with_full_address = (address_probability(Page(html)) for html in pages)
    assert 0 < without_address < with_street < 0.9 < with_full_address <= 1


@given(st.text("<>/ &#;\n,.-19ABst", max_size=80) | st.text())
def test_probability_is_between_zero_and_one(text):
    assert 0 <= address_probability(Page(text)) <= 1


def test_user_model_overrides_builtin_model():
    replace(ClassifierModel.load(BUILTIN_MODEL_PATH), threshold=0.0).save(get_user_model_path())
    assert holds_address(Page(ARTICLE))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "version 2"), ({"weights": "x"}, "damaged"), ({"weights": [1.0]}, "other features")],
)
def test_load_rejects_incompatible_model(tmp_path, change, cause):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(BUILTIN_MODEL_PATH.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        ClassifierModel.load(tmp_path / "model.json")


def test_prediction_imports_neither_numpy_nor_sklearn():
    code = """
import sys
from mia.extraction.classifier.model import holds_address
from mia.extraction.page import Page
page = Page("<p>12 Mill Lane, Leeds</p>")
assert holds_address(page) and not {"numpy", "sklearn"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
